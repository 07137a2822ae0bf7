/* Reads Ruby's objects as they are now. One that has been freed or moved has another type. */
#ifndef PROFKIT_RUBY_OBJECTS_H
#define PROFKIT_RUBY_OBJECTS_H

#include "layout.h"

#include <stdbool.h>

#define TEXT_LIMIT 4096 /* bytes */

struct vm {
    const pk_process *process;
    const struct layout *layout;
    uint64_t id_table; /* see ids.h */
    uint32_t id_searches;
};

/* 0 if it cannot be read. */
uint64_t read_word(const struct vm *vm, uint64_t address);

/* The first word of an object, or 0 for a value that is none, such as nil. */
uint64_t object_flags(const struct vm *vm, uint64_t value);

static inline bool is_memo(uint64_t flags, unsigned type)
{
    return (flags & TYPE_MASK) == TYPE_MEMO && (flags >> MEMO_SHIFT & MEMO_MASK) == type;
}

/* False if it is no string, or too long. */
bool read_string(const struct vm *vm, uint64_t value, char text[TEXT_LIMIT]);

/* 0 if it is no array. It does not know the array's length. */
uint64_t read_element(const struct vm *vm, uint64_t value, uint64_t index);

#endif
