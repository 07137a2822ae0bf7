/* What is known of the code in one process: whose it is, and where each instruction came from. */
#ifndef PROFKIT_RUNTIMES_NODE_CODE_H
#define PROFKIT_RUNTIMES_NODE_CODE_H

#include "base/vector.h"

/* Offsets in a script count UTF-16 units. */
typedef struct script {
    const char *name;
    const uint64_t *line_starts; /* but for the first line's */
    uint32_t line_count;
} script;

typedef struct js_function {
    const char *label;    /* "NAME SCRIPT:LINE:COLUMN", or a name alone */
    const script *script; /* NULL if unknown */
    uint32_t start;       /* its offset there */
} js_function;

/* A place in the function that was compiled, or in one that was inlined into it. */
typedef struct position {
    uint32_t offset;   /* in that function's script */
    uint32_t inlining; /* an index of `inlinings`, or PK_NONE */
} position;

typedef struct inlining {
    const js_function *function; /* NULL if unknown */
    position call;
} inlining;

/* The instructions from `start` up to those of the next row. */
typedef struct stretch {
    uint64_t start; /* from the start of the code */
    position position;
    uint32_t frame; /* PK_NONE until it has been sampled */
} stretch;

enum code_kind {
    CODE_PLUMBING, /* the interpreter itself, and what joins calls: it is never shown */
    CODE_BUILTIN,
    CODE_REGEXP,
    CODE_INTERPRETED, /* a function's copy of the interpreter's entry */
    CODE_BASELINE,    /* compiled, with the interpreter's kind of frame */
    CODE_COMPILED
};

typedef struct js_code {
    uint32_t kind;  /* enum code_kind */
    uint32_t frame; /* for an address in no stretch; PK_NONE until it has been sampled */
    js_function *function;
    PK_VECTOR(stretch) stretches; /* sorted */
    PK_VECTOR(inlining) inlinings;
} js_code;

typedef struct code_range {
    uint64_t start;
    uint64_t end;
    js_code *code;
} code_range;

/* A zeroed one is empty. */
typedef struct code_map {
    PK_VECTOR(code_range) ranges; /* sorted and disjoint */
    pk_arena arena;               /* functions and scripts */
} code_map;

/* The range must not be empty. Any code that it overlaps is gone. */
js_code *code_map_add(code_map *map, uint64_t start, uint64_t end);

/* NULL if there is none. */
const code_range *code_map_find(const code_map *map, uint64_t address);

void code_map_clear(code_map *map);

#endif
