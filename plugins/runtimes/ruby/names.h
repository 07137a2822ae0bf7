/*
 * Names Ruby's frames as its own backtraces do since 3.4: "Shop#total", "block in Shop.open".
 *
 * The garbage collector frees and moves code. So a function is known by what the sample has copied
 * of it, and what is read later counts only if that is still the same.
 */
#ifndef PROFKIT_RUBY_NAMES_H
#define PROFKIT_RUBY_NAMES_H

#include "base/table.h"
#include "objects.h"

/* An instruction sequence. All zeros for a C function. */
struct code {
    uint64_t body;
    uint64_t start;
    uint64_t path;
    uint64_t base_label; /* "total" */
    uint64_t label;      /* "block in total" */
    uint32_t size;       /* in words */
    uint32_t first_line;
};

struct method {
    uint64_t entry;
    uint64_t id; /* this and the owner are 0 if the entry was not copied */
    uint64_t owner;
};

/* Where the local variables of a method or a block are. A block's has a parent. */
struct environment {
    uint64_t address;
    uint64_t flags;
    uint64_t parent;
    struct method method;
};

/* What a sample says of one frame. */
struct call {
    uint64_t pc;
    struct code code;
    struct environment environment;
};

typedef PK_VECTOR(struct call) calls;

struct function {
    struct function_key {
        struct code code;
        struct method method;
    } key;
    const char *name;
    const char *file;
};

struct names {
    PK_TABLE(struct function) functions;
    PK_TABLE(struct {
        uint64_t key; /* a function's index, and a position in its code */
        uint32_t frame;
    })
    frames;
    pk_arena texts;
};

/* The bytes from the start of a body that `decode_code` needs. */
static inline uint16_t code_size(const struct layout *layout)
{
    return layout->location + LOCATION_FIRST_LINE + 4;
}

/* Each takes a copy of the object, or NULL. */
struct code decode_code(const struct layout *layout, const pk_piece *body);
struct method decode_method(const pk_piece *entry);

/* The number of the frame for one of the sample's calls, or PK_NONE if its names are gone. */
uint32_t names_frame(struct names *names, struct vm *vm, const calls *sample,
                     const struct call *call);

void names_clear(struct names *names);

#endif
