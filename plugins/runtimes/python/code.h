/* From a code object and an instruction in it to a frame. Each object is read once. */
#ifndef PLUGINS_RUNTIMES_PYTHON_CODE_H
#define PLUGINS_RUNTIMES_PYTHON_CODE_H

#include "base/table.h"
#include "layout.h"

/* The allocator soon reuses an address, so an object is known by what the sample saw of it. */
struct code_key {
    uint64_t address;
    uint64_t name, file, lines; /* pointers */
    uint64_t first_line;
    uint64_t name_hash;
};

struct code {
    struct code_key key;
    char *name; /* NULL if it could not be read, as is the next */
    char *file;
    pk_bytes lines;
};

struct place {
    uint32_t code; /* index */
    uint32_t offset;
};

/* A zeroed one is empty. */
struct code_cache {
    PK_TABLE(struct code) codes;
    PK_TABLE(struct {
        struct place key;
        uint32_t frame;
    })
    frames;
    uint64_t bytes;
};

/* The offset of a frame that has not begun to run. */
#define BEFORE_START UINT32_MAX

/* `code` and `name` are the starts of those objects. PK_NONE if the name is gone. */
uint32_t code_frame(struct code_cache *cache, const struct cpython *python, const pk_piece *object,
                    const pk_piece *name, uint32_t offset);

void code_cache_clear(struct code_cache *cache);

#endif
