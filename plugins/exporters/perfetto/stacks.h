/* Interns stacks, with their frames, names and modules, just before their first use. */
#ifndef PROFKIT_PERFETTO_STACKS_H
#define PROFKIT_PERFETTO_STACKS_H

#include "base/pool.h"

#include <profkit/report.h>

/* Set the report, and zero the rest. */
struct stacks {
    const pk_report *report;
    pk_pool names;
    pk_pool paths;
    /* Whether each is in the trace. Its iid is its index in the report + 1. */
    pk_bytes has_module;
    pk_bytes has_line;
    pk_bytes has_node;
};

/* Returns the iid of the stack, after adding to `out` what the trace lacks of it. */
uint64_t stacks_intern(struct stacks *stacks, uint32_t stack, pk_bytes *out);

void stacks_deinit(struct stacks *stacks);

#endif
