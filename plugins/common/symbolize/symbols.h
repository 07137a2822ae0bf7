/* The functions in a module's symbol tables, found by address. */
#ifndef PROFKIT_SYMBOLIZE_SYMBOLS_H
#define PROFKIT_SYMBOLIZE_SYMBOLS_H

#include "base/table.h"
#include "elf/file.h"

#include <profkit/host.h>

typedef struct function {
    uint64_t start;
    uint64_t end;
    const char *name;   /* as in the table */
    uint32_t enclosing; /* the nearest earlier function that is still open at `start`, or PK_NONE */
    uint8_t binding;    /* enum pk_binding */
    bool sized;         /* if not, `end` is only a bound */
    bool old_version;   /* a version that only old programs get */
} function;

typedef struct local_symbol {
    const char *name;
    uint64_t address;
    uint32_t same_hash; /* an earlier one whose name has the same hash, or PK_NONE */
} local_symbol;

/* A zeroed one is empty. It borrows names from the files that were added. */
typedef struct symbol_table {
    PK_VECTOR(function) functions;
    uint64_t kernel_start;      /* the value of _text, or 0 */
    bool has_ada;               /* it defines or imports parts of GNAT's runtime */
    bool has_haskell;           /* likewise, of GHC's */
    bool has_fs_discriminators; /* clang built it with -enable-fs-discriminator */
    PK_VECTOR(local_symbol) locals;
    PK_TABLE(struct {
        uint64_t key;
        uint32_t last;
    }) locals_by_name;
} symbol_table;

/* Adds a file's SHT_SYMTAB or SHT_DYNSYM. False if it has none. */
bool symbols_add(symbol_table *table, const pk_elf *elf, uint32_t type);

/* Adds the table that a Go program keeps even when it is stripped. False if it has none. */
bool symbols_add_go(symbol_table *table, const pk_elf *binary);

/* Call once, after the last addition. `hide_weak` keeps weak aliases from naming a function. */
void symbols_finish(symbol_table *table, bool hide_weak);

/*
 * Then ends each function of unknown size where the binary's unwind table begins another, whose
 * own symbol may have been stripped.
 */
void symbols_end_labels(symbol_table *table, const pk_elf *binary);

/* The innermost function that holds the address, or NULL. */
const function *symbols_find(const symbol_table *table, uint64_t address);

/* See pk_symbol.local_rank. */
uint32_t symbols_local_rank(const symbol_table *table, const function *subject);

void symbols_clear(symbol_table *table);

#endif
