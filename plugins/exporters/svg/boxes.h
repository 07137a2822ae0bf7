/* The boxes of a flame graph: stacks folded by name, under the names of their threads. */
#ifndef PROFKIT_SVG_BOXES_H
#define PROFKIT_SVG_BOXES_H

#include "base/table.h"

#include <profkit/report.h>

enum code_kind {
    CODE_NONE, /* the root, a thread or a marker */
    CODE_NATIVE,
    CODE_KERNEL,
    CODE_MANAGED
};

struct box {
    struct PK_UNPADDED {
        const char *name;
        uint64_t parent; /* PK_NONE for the root, which is the first box */
    } key;
    enum code_kind kind;
    uint32_t depth;
    uint64_t start;      /* the weight to its left */
    uint64_t weights[2]; /* with its callees: of the one event or the side after, and of the side
                            before */
    uint64_t samples[2];
};

struct boxes {
    PK_TABLE(struct box) all;
    pk_indexes order; /* parents before their children, and siblings by name */
};

/* `events` are those of the two weights; the second is PK_NONE unless it is a diff. */
void boxes_build(struct boxes *boxes, const pk_report *report, const uint32_t events[2]);
void boxes_deinit(struct boxes *boxes);

#endif
