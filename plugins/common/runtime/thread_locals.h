/* Finds the block in which each thread keeps a module's thread-local variables. */
#ifndef PLUGINS_COMMON_RUNTIME_THREAD_LOCALS_H
#define PLUGINS_COMMON_RUNTIME_THREAD_LOCALS_H

#include "elf/file.h"

#include <profkit/runtime.h>

/* See pk_process.thread_locals. `bias` is added to the file's link-time addresses. */
pk_error *pk_thread_locals(const pk_process *process, const pk_elf *elf, uint64_t bias,
                           pk_step steps[PK_THREAD_LOCAL_STEPS], uint64_t *size);

#endif
