/*
 * From C back to the goroutine that called it, where no frame pointer leads there: on arm64, and on
 * x86-64 before Go 1.21. asmcgocall saves the goroutine and the depth of its stack on the system
 * stack, and returns by that depth, since a callback may move the goroutine's stack.
 */
#ifndef UNWIND_CGO_H
#define UNWIND_CGO_H

#include "walk_state.h"

/* For a RULE_CALLS_C. Moves `here` to its caller, if the goroutine's stack was copied. */
bool return_from_c(struct walk *walk, struct position *here);

#endif
