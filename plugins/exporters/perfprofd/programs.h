/* Adds up one event's stacks and ranges by program, in the order that the format nests them. */
#ifndef PROFKIT_PERFPROFD_PROGRAMS_H
#define PROFKIT_PERFPROFD_PROGRAMS_H

#include "base/table.h"

#include <profkit/report.h>

/* Either a stack or a range. */
typedef struct PK_UNPADDED entry_key {
    const char *program;
    uint32_t module; /* the leaf's or the range's, as an index into program_sums.modules */
    uint32_t stack;  /* PK_NONE for a range */
    uint64_t start;  /* offsets, as is `to` */
    uint64_t end;
    uint64_t to; /* or NO_TARGET */
} entry_key;

#define NO_TARGET UINT64_MAX

typedef struct entry {
    entry_key key;
    uint64_t count;
    uint64_t weight;
} entry;

typedef struct program_sums {
    PK_VECTOR(const pk_module *) modules; /* those that entries refer to, by path */
    uint32_t *module_ids;                 /* from the report's id to the index in `modules` */
    PK_VECTOR(entry) entries;             /* by program, then module */
    uint64_t samples;
    bool has_ranges;
} program_sums;

program_sums program_sums_create(const pk_report *report, uint32_t event);
void program_sums_destroy(program_sums *sums);

#endif
