/* The functions of one file. */
#ifndef PLUGINS_COLLECTORS_TRACER_CALLS_FUNCTIONS_H
#define PLUGINS_COLLECTORS_TRACER_CALLS_FUNCTIONS_H

#include "elf/section.h"

#include <profkit/host.h>

typedef struct function {
    uint64_t start;
    uint64_t size;
    const char *name; /* its linkage name; NULL if only unwind rules tell of it */
    bool is_indirect; /* it only chooses the real function, as the loader starts the program */
} function;

typedef struct binary {
    char *path;  /* that opens the very file */
    char *shown; /* as the target knows it */
    pk_elf *elf;
    pk_elf *debug; /* or NULL */
    bool is_go;
    PK_VECTOR(function) functions; /* by rising address */
} binary;

/* Close it even after an error. */
pk_error *binary_open(binary *self, const pk_host *host, const char *path, const char *shown);
void binary_close(binary *self);

/* NULL if there is none. */
const function *binary_function_at(const binary *self, uint64_t address);

/* It has failed unless all of them are in the file. */
pk_cursor binary_code(const binary *self, const function *of);

bool binary_is_in_plt(const binary *self, uint64_t address);

/* Whether its DWARF has this word, as it does for a function that was inlined everywhere. */
bool binary_mentions(const binary *self, const char *word);

#endif
