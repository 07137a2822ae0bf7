/* Runs a runtime plugin on a process whose memory a fuzzer controls. */
#ifndef PROFKIT_TESTS_FUZZ_FAKE_PROCESS_H
#define PROFKIT_TESTS_FUZZ_FAKE_PROCESS_H

#include <profkit/runtime.h>

struct fake_process {
    const char *module; /* its file's name */
    uint64_t (*read)(uint64_t address, void *into, uint64_t size);
    uint64_t (*symbol)(const char *name); /* its address, or 0 */
    uint64_t code_end;
    uint64_t thread_pointer;
    uint64_t thread_locals; /* where the module's are */
    pk_native_frame frame;  /* where a `step` begins */
    uint64_t registers[64];
};

/*
 * Attaches, follows the recipe as a sampler does, steps, walks, ties the frames and detaches.
 * Returns how many frames with names the plugin added.
 */
uint32_t fake_process_run(const pk_runtime *runtime, const struct fake_process *fake);

#endif
