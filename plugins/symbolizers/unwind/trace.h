/*
 * Works out a rule from the instructions themselves, for code whose tables are absent or wrong. It
 * follows the code's branches, and keeps the stack and frame pointers as offsets from their first
 * values. A frame pointer alone would skip the caller in a prologue, an epilogue or a leaf.
 *
 * `interrupted` tells an address at which a thread was stopped from a return address.
 */
#ifndef UNWIND_TRACE_H
#define UNWIND_TRACE_H

#include "image.h"
#include "rule.h"

/* Follows the code to its return, or else from its function's start. False if neither works. */
bool trace_rule(struct image *image, uint64_t address, bool interrupted, struct rule *rule);

/*
 * Whether the way from its function's start shows that the frame pointer is not this frame's own.
 * To follow it would skip callers.
 */
bool trace_denies_frame_pointer(struct image *image, uint64_t address, bool interrupted);

/* Whether the code at `from` leads to `to`, without entering a call or passing `end`. */
bool trace_reaches(struct image *image, uint64_t from, uint64_t end, uint64_t to);

/* The ways, as a bit for each enum flow, in which an instruction that ends at `address` can go. */
unsigned flows_before(struct image *image, uint64_t address);

#endif
