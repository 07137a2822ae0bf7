/*
 * A site is an address in an image, either as a return address or as the place where a thread was
 * interrupted. This module decides its rule, from the best source that there is.
 */
#ifndef UNWIND_SITE_H
#define UNWIND_SITE_H

#include "image.h"
#include "rule.h"

struct site {
    struct image *image;
    uint64_t address;
    bool interrupted;
    struct rule rule;

    Dwarf_Frame *frame;   /* see site_frame */
    uint64_t fingerprint; /* of generated code, as it was when the rule was made */

    /* Second opinions, which are sought only when the rule leads nowhere. */
    bool reviewed;
    bool may_start_thread; /* the program's entry, or just after a clone system call */
    bool begins_function;
    bool has_traced_rule;
    struct rule traced_rule;
};

struct site site_examine(struct image *image, uint64_t address, bool interrupted);
void site_clear(struct site *site);

/* Examines generated code again if it has changed. */
void site_refresh(struct site *site);

/* Fills in the second opinions. */
void site_review(struct site *site);

/* For a rule with RULE_FROM_CFI: the call-frame information that it came from. */
Dwarf_Frame *site_frame(struct site *site);

#endif
