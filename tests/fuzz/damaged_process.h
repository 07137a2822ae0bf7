/*
 * Runs a runtime plugin on a real process that is stopped in the middle of its work. The input says
 * what goes wrong with that process's memory. Its addresses differ from run to run, so an input
 * that has failed may need a few runs to fail again.
 */
#ifndef PROFKIT_TESTS_FUZZ_DAMAGED_PROCESS_H
#define PROFKIT_TESTS_FUZZ_DAMAGED_PROCESS_H

#include <profkit/runtime.h>

/*
 * The first call starts the shell command, which prints "ready" and then spins. It aborts unless
 * the plugin finds frames in the undamaged process.
 */
void damaged_process_run(const pk_runtime *runtime, const char *command, const uint8_t *input,
                         size_t size);

#endif
