/* What is known of one address in the code cache: its name, and the way to its caller. Cached. */
#ifndef HOTSPOT_SITE_H
#define HOTSPOT_SITE_H

#include "blob.h"

struct site {
    struct blob *blob; /* NULL if there is no code */
    struct rule rule;
    /* PK_NONE if it has no name. In the interpreter, it is for when the frame has no method. */
    uint32_t frame;
    enum code_kind kind;
    bool is_valid;       /* a thread can be interrupted here or, if it was not, return here */
    bool is_deoptimised; /* it stands in for the frame's own return address */
};

struct sites *sites_create(void);
void sites_destroy(struct sites *sites);

struct site site_at(struct vm *vm, uint64_t pc, bool interrupted);

#endif
