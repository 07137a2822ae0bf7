/*
 * The names of PHP functions, each read once.
 *
 * Without opcache a server frees all code after each request, and other code gets its addresses at
 * once. So a function is known by the hashes of its strings, which the sample has copied, and text
 * that is read later counts only if it still has that hash.
 */
#ifndef PROFKIT_PHP_NAMES_H
#define PROFKIT_PHP_NAMES_H

#include "base/table.h"

#include <profkit/runtime.h>

enum {
    NAME,
    CLASS,
    SOURCE_FILE,
    STRING_COUNT
};

/* What a sample says of one frame. */
struct call {
    const pk_piece *strings[STRING_COUNT]; /* the head of each zend_string that it has */
    uint32_t first_line;
    uint32_t line;
};

struct function {
    struct function_key {
        uint64_t hashes[STRING_COUNT];
        uint64_t first_line;
    } key;
    const char *name;
    const char *file;
    uint32_t line; /* where it was last seen, and the number of that frame */
    uint32_t frame;
};

struct names {
    PK_TABLE(struct function) functions;
    pk_arena texts;
};

/* The number of the call's frame, or PK_NONE if its names are gone. */
uint32_t names_frame(struct names *names, const pk_process *process, const struct call *call);

void names_clear(struct names *names);

#endif
