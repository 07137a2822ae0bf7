/*
 * Works out a rule by emulating instructions, for code whose tables are absent or wrong. It follows
 * branches, and tracks the stack and frame pointers as offsets from their initial values. The frame
 * pointer alone would skip the caller in a prologue, an epilogue or a leaf. `interrupted` tells an
 * address at which a thread was stopped from a return address.
 */
#ifndef UNWIND_EMULATE_H
#define UNWIND_EMULATE_H

#include "image.h"
#include "rule.h"

/* Follows the code to its return, or else from its function's start. False if neither works. */
bool emulate_rule(struct image *image, uint64_t address, bool interrupted, struct rule *rule);

/* Follows the code from an interrupted address to its return, and tries nothing else. */
bool emulate_ahead(struct image *image, uint64_t address, struct rule *rule);

/* Follows a function without a symbol from its `start`. False unless it sets the frame pointer. */
bool emulate_frame_pointer_rule(struct image *image, uint64_t start, uint64_t address,
                                struct rule *rule);

/*
 * Whether the code from the function's start to `address` leaves the frame pointer unset, so that
 * following it would skip callers.
 */
bool emulate_finds_no_frame_pointer(struct image *image, uint64_t address, bool interrupted);

/* Whether the code at `from` leads to `to`, without entering a call or passing `end`. */
bool emulate_reaches(struct image *image, uint64_t from, uint64_t end, uint64_t to);

/* A bit for the enum flow of each instruction that could end at `address`. */
unsigned flows_before(struct image *image, uint64_t address);

#endif
