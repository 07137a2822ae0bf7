/*
 * The memory that was copied with a sample: the top of the thread's stack, and perhaps more ranges.
 * One of them at a time is the window, which is quick to read.
 */
#ifndef UNWIND_COPY_H
#define UNWIND_COPY_H

#include <profkit/record.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define RED_ZONE_SIZE 128

struct stack_copy {
    const uint8_t *bytes; /* of the window */
    uint64_t address;     /* of its first byte */
    uint64_t limit;       /* a word can be read at each offset below this */
    unsigned word_size;
    const pk_raw_sample_record *sample;
    uint64_t sampled_sp;
};

/* How an attempt to find a caller ended. */
enum outcome {
    FOUND,
    OUTSIDE_COPY,
    LACKS_REGISTER,
    INVALID_FRAME
};

/* Its window is the top of the stack. */
struct stack_copy copy_of_sample(const pk_raw_sample_record *sample, uint64_t sp,
                                 unsigned word_size);

/* Moves the window to the range that holds the word at `address`. False if none does. */
bool move_window(struct stack_copy *copy, uint64_t address);

/* Reads from whichever range holds the word. */
bool read_any_word(const struct stack_copy *copy, uint64_t address, uint64_t *word);

static inline bool is_in_window(const struct stack_copy *copy, uint64_t address)
{
    return address - copy->address < copy->limit;
}

/* A function may keep values just below its stack pointer, which not every sampler copies. */
static inline bool is_in_red_zone(const struct stack_copy *copy, uint64_t address)
{
    return copy->sampled_sp - address - 1 < RED_ZONE_SIZE;
}

/* Reads from the window. This is the innermost loop, so it does without a cursor. */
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
