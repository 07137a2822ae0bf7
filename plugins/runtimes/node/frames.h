/* Turns an address in logged code into a frame, with the functions that are inlined there. */
#ifndef PROFKIT_RUNTIMES_NODE_FRAMES_H
#define PROFKIT_RUNTIMES_NODE_FRAMES_H

#include "code.h"

#include <profkit/runtime.h>

/* Adds a frame for each of the sample's native frames that is in the map, but for plumbing. */
void add_frames(const pk_process *process, const code_map *map, const pk_runtime_walk *walk,
                const pk_numbers *addresses);

#endif
