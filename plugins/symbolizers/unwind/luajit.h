/*
 * Rules for LuaJIT on x86-64. Its interpreter has one frame of a fixed size, and one row of CFI
 * that also covers the code in which that frame is built, grown and left. A trace is entered by a
 * jump, and runs in the interpreter's frame with room of its own below. It keeps no frame pointer
 * and never returns, but its first and last instructions, or its parent's, tell how much room.
 */
#ifndef UNWIND_LUAJIT_H
#define UNWIND_LUAJIT_H

#include "image.h"
#include "rule.h"

/* False if the JIT code at that address is not a trace of LuaJIT's. */
bool luajit_trace_rule(struct image *image, uint64_t address, struct rule *rule);

/* Corrects a rule from CFI, if it is the interpreter's and does not hold at that address. */
void luajit_correct_rule(struct image *image, uint64_t address, struct rule *rule);

#endif
