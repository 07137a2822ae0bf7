/*
 * A plugin describes its options in a constant table. From it the host checks pipelines, makes
 * command-line flags and writes help, so a plugin only ever sees valid values.
 */
#ifndef PROFKIT_OPTION_H
#define PROFKIT_OPTION_H

#include "abi.h"

enum pk_option_type {
    PK_OPTION_BOOL = 1,     /* true or false; as flags, --NAME and --no-NAME */
    PK_OPTION_INTEGER = 2,  /* decimal, or hexadecimal after 0x */
    PK_OPTION_REAL = 3,     /* 0.5 */
    PK_OPTION_DURATION = 4, /* 10s, 250ms, 2m; a bare number is in seconds */
    PK_OPTION_SIZE = 5,     /* 4096, 32K, 8M, 1G, in powers of 1024 */
    PK_OPTION_TEXT = 6,
    PK_OPTION_LIST = 7, /* texts; one text is split at commas that are outside brackets */
    PK_OPTION_TEXTS = 8 /* texts that are never split, such as paths; repeat the flag for more */
};

typedef struct pk_option {
    const char *name;          /* lower case with hyphens: the pipeline key and the long flag */
    uint32_t type;             /* enum pk_option_type */
    uint32_t letter;           /* the short flag, such as 'F'; or 0 */
    const char *default_value; /* as a user would write it; NULL for false, zero or nothing */
    const char *help;          /* one sentence with no full stop */
    const char *choices;       /* "dwarf|fp|none": what a text, or each text of a list, may be */
    int64_t minimum;           /* numbers are checked against the range unless both ends are 0 */
    int64_t maximum;
} pk_option;

typedef struct pk_value {
    uint32_t size;
    uint32_t given;   /* 1 if the user set it, 0 if it is the default */
    int64_t integer;  /* a bool, an integer, nanoseconds, bytes, or the index of a choice */
    double real;      /* a real */
    const char *text; /* a single value as it was written; NULL if there is none */
    pk_array list;    /* const char *: the texts of a list */
} pk_value;

#endif
