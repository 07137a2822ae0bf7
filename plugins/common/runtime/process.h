/* One process that has a runtime, and what the runtime's plugin may ask about it. */
#ifndef PLUGINS_COMMON_RUNTIME_PROCESS_H
#define PLUGINS_COMMON_RUNTIME_PROCESS_H

#include "runtime/state.h"

/* `bias` is added to the image's link-time addresses. */
struct runtime_process *pk_runtime_process_create(struct pk_runtime_run *run, int32_t pid,
                                                  struct image *image, uint64_t bias);
void pk_runtime_process_destroy(struct runtime_process *process); /* takes NULL too */

/* Asks the plugin, if it is time to. True if it has attached, now or before. */
bool pk_runtime_attach(struct runtime_process *process);

/* The pk_code_flags of a runtime address. */
uint32_t pk_runtime_code_flags(const struct runtime_process *process, uint64_t address);

#endif
