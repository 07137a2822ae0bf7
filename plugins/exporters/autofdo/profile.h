/*
 * LLVM's sample profile, and its text form. It is a tree: a function has lines and inlined
 * functions, and a line has the targets of its calls.
 *
 *     parse:5400:20            total, and head samples
 *      2: 20                   line offset: count
 *      4.1: 700 lex:700        with a discriminator and a target
 *      5: skip:1300            inlined there, with its total
 *       1: 650
 */
#ifndef PROFKIT_AUTOFDO_PROFILE_H
#define PROFKIT_AUTOFDO_PROFILE_H

#include "base/pool.h"

#include <stdio.h>

/* In the order in which they are written. */
enum entry_kind {
    ENTRY_LINE,
    ENTRY_FUNCTION,
    ENTRY_TARGET
};

/* A place in a function. */
typedef struct location {
    uint32_t offset; /* from the line that declares the function */
    uint32_t discriminator;
} location;

typedef struct entry_key {
    uint32_t parent; /* PK_NONE for a function that was not inlined */
    uint32_t kind;
    location at;
    const char *name; /* NULL for a line */
} entry_key;

typedef struct entry {
    entry_key key;
    uint64_t count; /* of a function: its total */
    uint64_t head;
} entry;

/* A zeroed one is empty. */
typedef struct profile {
    PK_TABLE(entry) entries;
    pk_pool names;
} profile;

/* The index of an entry, which is added if it is new. The name is copied. */
uint32_t profile_entry(profile *tree, entry_key key);

/* Writes the hottest function first. Returns how many names had to be changed to fit the form. */
uint32_t profile_write(const profile *tree, FILE *file);

void profile_clear(profile *tree);

#endif
