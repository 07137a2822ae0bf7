/* A list of kernel symbols in the form of /proc/kallsyms. */
#ifndef PROFKIT_SYMBOLIZERS_KERNEL_KALLSYMS_H
#define PROFKIT_SYMBOLIZERS_KERNEL_KALLSYMS_H

#include "base/pool.h"

#include <profkit/symbol.h>
#include <stdatomic.h>

typedef struct kernel_symbol {
    uint64_t address;
    const char *name;
    const char *module; /* from `modules`; NULL in the kernel itself */
    char type;
} kernel_symbol;

/* A zeroed one is empty. */
typedef struct kallsyms {
    PK_VECTOR(kernel_symbol) symbols; /* by address */
    uint64_t text;                    /* the address of _text; 0 if it is hidden or absent */
    bool hidden;
    bool overlong; /* a line or the file is longer than any kernel's, and reading has stopped */
    atomic_bool interrupted; /* another thread sets it to make kallsyms_read() return */
    uint32_t lines;
    uint32_t first_bad_line; /* 0 if each was a symbol or blank */
    bool is_utf16;
    pk_pool modules;
    pk_arena names;
} kallsyms;

/*
 * Reads on until it has passed `offset` from _text; UINT64_MAX reads the modules too. The kernel
 * takes longer to write the list than a short run lasts, so no more is read than is needed.
 */
void kallsyms_read(kallsyms *list, FILE *file, uint64_t offset);

/* False unless a function of `module` (NULL for the kernel itself) holds the address. */
bool kallsyms_find(const kallsyms *list, const char *module, uint64_t address, pk_symbol *symbol);

void kallsyms_clear(kallsyms *list);

#endif
