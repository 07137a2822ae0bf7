/* The binary that a profile is for: choosing it, checking it, and finding places in it. */
#ifndef PROFKIT_FDATA_BINARY_H
#define PROFKIT_FDATA_BINARY_H

#include "functions.h"
#include "translation.h"

#include <profkit/host.h>
#include <profkit/report.h>

/* Close a zeroed one too, or one that failed to open. */
typedef struct binary {
    const pk_report *report;
    pk_elf *elf;
    bool *is_module;  /* by id: which of the report's modules are this binary */
    bool stripped;    /* `elf` has no symbol table */
    bool has_symbols; /* from `elf` or from its debug file */
    bool relocatable; /* BOLT may move its functions */
    bool rewritten;   /* BOLT made it, and the profile is for the original */
    function_table functions;
    translation translation;
} binary;

/* A place as an fdata line gives it. */
typedef struct PK_UNPADDED place {
    const char *function; /* NULL outside the binary's functions */
    uint64_t offset;
} place;

/* Opens the file that the user named, or else the hottest in `event` that is no system library. */
pk_error *binary_open(const pk_host *host, const pk_report *report, const char *wanted,
                      uint32_t event, binary *opened);
void binary_close(binary *opened);

/* The link-time address of a frame, or 0 if it is PK_NONE, a caller, or not in this binary. */
uint64_t binary_address(const binary *target, uint32_t frame);

/* Where an address is, or was in the original. */
place binary_place(const binary *target, uint64_t address);

/* Likewise for the start of a branch, which BOLT may have added, and so has no exact place. */
place binary_source_place(const binary *target, uint64_t address);

#endif
