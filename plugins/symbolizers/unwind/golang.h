/*
 * Go's own table of functions, from Go 1.18 on. It survives stripping, and unlike Go's DWARF it
 * tells which functions begin a stack and which switch to another.
 */
#ifndef UNWIND_GOLANG_H
#define UNWIND_GOLANG_H

#include "elf/file.h"
#include "rule.h"

/* A zeroed one has no functions. */
struct go_table {
    uint64_t function_count;
    uint64_t text; /* the address that functions count from */
    unsigned instruction_unit;
    unsigned flags_offset; /* in a function's record */
    pk_cursor names, values, functions;
};

struct go_table go_table_of(const pk_elf *file);

/*
 * The rule for the instruction at `address`, and where its function starts. False if that is no Go
 * function. With RULE_SWITCHES_STACK the offsets hold only outside the switch.
 */
bool go_rule(const struct go_table *table, const struct machine *machine, uint64_t address,
             struct rule *rule, uint64_t *function_start);

#endif
