/*
 * Go's own table of functions, from Go 1.18 on. It survives stripping, and unlike Go's DWARF it
 * tells which functions begin a stack and which switch to another. Addresses are link-time ones.
 */
#ifndef PROFKIT_GOLANG_FUNCTIONS_H
#define PROFKIT_GOLANG_FUNCTIONS_H

#include "base/cursor.h"
#include "elf/file.h"

/* It points into its file. A zeroed one has no functions. */
typedef struct pk_go_table {
    uint64_t count;
    uint64_t text; /* the address that functions count from */
    unsigned word_size;
    unsigned instruction_unit;
    unsigned flags_offset; /* in a function's record */
    bool has_start_lines;  /* from Go 1.20 on */
    pk_cursor names, values, functions;
} pk_go_table;

enum pk_go_function_flags {
    PK_GO_TOP_FRAME = 1 << 0,
    PK_GO_WRITES_SP = 1 << 1
};

typedef struct pk_go_function {
    uint64_t start;
    uint64_t end;
    const char *name; /* "" if the table is damaged */
    uint32_t flags;   /* enum pk_go_function_flags */
    uint32_t frame_sizes;
    uint32_t start_line; /* where it is declared; 0 if unknown */
} pk_go_function;

pk_go_table pk_go_table_of(const pk_elf *file);

/* They are in order of address. */
pk_go_function pk_go_function_at(const pk_go_table *table, uint64_t index);

bool pk_go_find_function(const pk_go_table *table, uint64_t address, pk_go_function *function);

/* How far the function has moved the stack pointer at that address; or -1. */
int64_t pk_go_frame_size(const pk_go_table *table, const pk_go_function *function,
                         uint64_t address);

#endif
