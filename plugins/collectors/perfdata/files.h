/*
 * What a recording knows of the files that were mapped, by path: build ids, and the symbol tables
 * of simpleperf and hiperf. A table is emitted with the first mapping of its file, because only
 * then can its addresses be turned into offsets.
 */
#ifndef PROFKIT_PERFDATA_FILES_H
#define PROFKIT_PERFDATA_FILES_H

#include "base/cursor.h"
#include "base/pool.h"
#include "recording.h"

#include <profkit/record.h>

typedef PK_VECTOR(pk_symbol) symbol_list;

typedef struct known_file {
    uint8_t build_id[PK_BUILD_ID_MAX];
    uint32_t build_id_size;
    symbol_list symbols; /* the kernel's have runtime addresses */
    /* The link-time address `text_address` is at `text_offset`, or else at its first mapping. */
    uint64_t text_address;
    uint64_t text_offset;
    bool has_text_offset;
    bool sorted;
    bool mapped;
} known_file;

typedef struct file_list {
    pk_pool paths;
    PK_VECTOR(known_file) files; /* by the number of their path */
    bool has_symbols;
    uint64_t kernel_names; /* how many have been emitted */
} file_list;

/* The row for a path, made if need be. It moves when another is made. */
known_file *files_put(recording *file, const char *path);

void files_set_build_id(recording *file, const char *path, const uint8_t *id, uint32_t size);

/* A length of 0 is unknown. `name` is copied, and need not end in a NUL. */
void files_add_symbol(recording *file, known_file *owner, uint64_t address, uint64_t length,
                      const char *name, size_t name_length);

/* Gives a mapping that was just decoded from `record` its build id, and emits its names. */
void files_complete_mapping(recording *file, pk_mapping_record *mapping, pk_cursor record);

/* Sorts a table of runtime addresses, and emits it for the anonymous code of a process. */
void files_emit_jit_names(recording *file, known_file *known, const pk_module_identity *identity,
                          int32_t pid);

void files_clear(file_list *files);

#endif
