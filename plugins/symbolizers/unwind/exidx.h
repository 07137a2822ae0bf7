/*
 * Arm32's table for exceptions, .ARM.exidx, with its annex .ARM.extab. An entry is a short program
 * that undoes a function's prologue. So it holds at each call, but not in a prologue or an
 * epilogue.
 */
#ifndef UNWIND_EXIDX_H
#define UNWIND_EXIDX_H

#include "elf/file.h"
#include "rule.h"

struct exidx {
    const pk_elf *file;
    uint64_t address;
    uint32_t count; /* of entries */
};

/* It is empty if the file has none. */
struct exidx exidx_of(const pk_elf *file);

/* False if the table has no entry for the address, or one that a rule cannot express. */
bool exidx_rule(const struct exidx *table, uint64_t address, struct rule *rule);

/* The same for an entry's instructions, one to a byte. */
bool exidx_run(pk_cursor program, struct rule *rule);

#endif
