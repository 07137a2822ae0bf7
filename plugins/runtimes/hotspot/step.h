/* One step from a frame in the code cache to its caller, by the sample's registers and stack. */
#ifndef HOTSPOT_STEP_H
#define HOTSPOT_STEP_H

#include "vm.h"

/* As `pk_runtime.step`. */
enum pk_truncation step_frame(struct vm *vm, const pk_runtime_walk *walk, uint32_t index,
                              pk_native_frame *frame);

#endif
