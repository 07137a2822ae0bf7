/* The binary that a profile is for, with its symbols, its DWARF and its instructions. */
#ifndef PROFKIT_AUTOFDO_PROGRAM_H
#define PROFKIT_AUTOFDO_PROGRAM_H

#include "binary/binary.h"
#include "elf/search.h"
#include "instruction/instruction.h"
#include "symbolize/symbols.h"

#define BUILD_FLAGS "-g, or with clang -gline-tables-only -fdebug-info-for-profiling"

/* Close a zeroed one too, or one that failed to open. */
typedef struct program {
    pk_binary file;
    pk_elf_search search;
    pk_elf *debug;       /* or NULL */
    const pk_elf *dwarf; /* whichever of the two files has it */
    symbol_table symbols;
} program;

/* See pk_binary_open(). It refuses a binary that no profile by lines can be made for. */
pk_error *program_open(const pk_host *host, const pk_report *report, const char *wanted,
                       program *opened);
void program_close(program *opened);

/* Whether the file has bytes for an address. A damaged symbol can claim any size. */
static inline bool program_holds(const program *target, uint64_t address)
{
    pk_cursor code = pk_binary_code(&target->file, address);
    return pk_cursor_left(&code);
}

/* Its size is at least 1. Where there is no decoder, each byte passes for an instruction. */
struct instruction program_instruction(const program *target, uint64_t address);

#endif
