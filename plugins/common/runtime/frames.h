/* Numbers the frames of runtimes, and defines each to the host when it is new. */
#ifndef PLUGINS_COMMON_RUNTIME_FRAMES_H
#define PLUGINS_COMMON_RUNTIME_FRAMES_H

#include "runtime/state.h"

/* `symbols` are pk_symbol rows. */
uint32_t pk_runtime_frame(struct pk_runtime_run *run, const struct language *language,
                          uint32_t flags, pk_array symbols);

/* Stands for a frame whose name could not be read. */
uint32_t pk_runtime_unknown_frame(struct pk_runtime_run *run, const struct language *language);

#endif
