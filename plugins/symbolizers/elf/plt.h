/*
 * PLT stubs have no symbols. Each jumps through a slot in the GOT, and the relocation of that slot
 * says where to. Reading the jump serves every linker's layout.
 */
#ifndef PROFKIT_SYMBOLIZERS_ELF_PLT_H
#define PROFKIT_SYMBOLIZERS_ELF_PLT_H

#include "symbolize/symbols.h"

#include "base/cursor.h"

typedef struct plt_stub {
    uint64_t start;
    uint64_t length;
    const char *target; /* a linkage name */
} plt_stub;

typedef struct plt_section {
    GElf_Shdr header;
    pk_cursor code;
} plt_section;

typedef struct plt {
    const pk_elf *binary;
    const symbol_table *symbols;
    PK_VECTOR(plt_section) sections;
    bool has_targets; /* they are read when first needed */
    PK_TABLE(struct {
        uint64_t key; /* the slot's address */
        const char *name;
    }) targets;
    pk_numbers lazy_slots; /* by their index in .rela.plt */
} plt;

/* `binary` may be NULL. */
void plt_init(plt *self, const pk_elf *binary, const symbol_table *symbols);
void plt_deinit(plt *self);

bool plt_find(plt *self, uint64_t address, plt_stub *stub);

#endif
