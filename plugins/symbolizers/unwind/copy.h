/* The part of a thread's stack that was copied with a sample. */
#ifndef UNWIND_COPY_H
#define UNWIND_COPY_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define RED_ZONE_SIZE 128

struct stack_copy {
    const uint8_t *bytes;
    uint64_t address; /* of the first byte: the sampled stack pointer */
    uint64_t limit;   /* a word can be read at each offset below this */
    unsigned word_size;
};

/* How an attempt to find a caller ended. */
enum outcome {
    FOUND,
    OUTSIDE_COPY,
    LACKS_REGISTER,
    INVALID_FRAME
};

/* A function may keep values just below its stack pointer, where no copy of any size reaches. */
static inline bool is_in_red_zone(const struct stack_copy *copy, uint64_t address)
{
    return copy->address - address - 1 < RED_ZONE_SIZE;
}

/* This is the innermost loop, so it does without a cursor. */
static inline bool read_word(const struct stack_copy *copy, uint64_t address, uint64_t *word)
{
    uint64_t offset = address - copy->address;
    if (offset >= copy->limit)
        return false;
    if (__builtin_expect(copy->word_size == sizeof *word, true)) {
        memcpy(word, copy->bytes + offset, sizeof *word);
    } else {
        uint32_t narrow;
        memcpy(&narrow, copy->bytes + offset, sizeof narrow);
        *word = narrow;
    }
    return true;
}

#endif
