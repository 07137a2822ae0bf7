/*
 * A site is an address in an image, either as a return address or as the place where a thread was
 * interrupted. This module decides its rule, from the best source that there is.
 */
#ifndef UNWIND_SITE_H
#define UNWIND_SITE_H

#include "aligned.h"
#include "image.h"
#include "rule.h"

struct site {
    struct image *image;
    uint64_t address;
    bool interrupted;
    struct rule rule;

    Dwarf_Frame *frame; /* see site_frame */
    uint64_t code_hash; /* of JIT code, as it was when the rule was made */

    /* Fallbacks, which are worked out only if `rule` leads to no valid caller. */
    bool has_fallbacks;
    bool may_start_thread; /* the program's entry, or just after a clone system call */
    bool begins_function;
    bool has_emulated_rule;
    struct rule emulated_rule;
    struct aligned_block block;
};

struct site site_create(struct image *image, uint64_t address, bool interrupted);
void site_clear(struct site *site);

/* Makes a new rule for JIT code if its bytes have changed. */
void site_refresh(struct site *site);

/* Fills in the fallbacks, once. */
void site_find_fallbacks(struct site *site);

/* For a rule with RULE_FROM_CFI: the call-frame information that it came from. */
Dwarf_Frame *site_frame(struct site *site);

#endif
