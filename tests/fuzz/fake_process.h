/*
 * Runs a runtime plugin on a process whose memory is a fuzzer's input. Every address is readable:
 * the input repeats through the whole address space, so any word is a pointer into it.
 */
#ifndef PROFKIT_TESTS_FUZZ_FAKE_PROCESS_H
#define PROFKIT_TESTS_FUZZ_FAKE_PROCESS_H

#include <profkit/runtime.h>

struct fake_process {
    const char *module; /* its file's name */
    const uint8_t *memory;
    size_t size;
    uint64_t (*symbol)(const char *name); /* its address, or 0 */
    uint64_t thread_pointer;
    pk_native_frame frame; /* where a `step` begins. The stack copy is the input, from `sp` on */
};

/*
 * Attaches, follows the recipe as a sampler does, steps, walks, ties the frames and detaches.
 * Returns how many frames the plugin added.
 */
uint32_t fake_process_run(const pk_runtime *runtime, const struct fake_process *process);

#endif
