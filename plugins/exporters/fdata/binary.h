/* The binary that a profile is for, as BOLT sees it, and the places in it. */
#ifndef PROFKIT_FDATA_BINARY_H
#define PROFKIT_FDATA_BINARY_H

#include "functions.h"
#include "translation.h"

#include "binary/binary.h"

/* Close a zeroed one too, or one that failed to open. */
typedef struct binary {
    pk_binary file;
    bool stripped;    /* it has no symbol table */
    bool has_symbols; /* its own, or its debug file's */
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

/* See pk_binary_open(). */
pk_error *binary_open(const pk_host *host, const pk_report *report, const char *wanted,
                      uint32_t event, binary *opened);
void binary_close(binary *opened);

/* Where an address is, or was in the original. */
place binary_place(const binary *target, uint64_t address);

/* Likewise for the start of a branch, which BOLT may have added, and so has no exact place. */
place binary_source_place(const binary *target, uint64_t address);

#endif
