/* What to try where a frame's rule does not lead to a valid caller. */
#ifndef UNWIND_RECOVER_H
#define UNWIND_RECOVER_H

#include "walk_state.h"

/*
 * `outcome` and `caller` are what the failed step gave. Moves `here` to its caller by other means
 * and returns WALK_GOES_ON, or else returns the verdict on why the stack ends.
 */
int recover(struct walk *walk, struct position *here, enum outcome outcome,
            const struct frame *caller);

#endif
