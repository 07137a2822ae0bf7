#include "copy.h"

#include "base/cursor.h"
#include "base/vector.h"

static bool try_window(struct stack_copy *copy, const void *bytes, uint64_t start, uint64_t size,
                       uint64_t address)
{
    if (size < copy->word_size || address - start > size - copy->word_size)
        return false;
    copy->bytes = bytes;
    copy->address = start;
    copy->limit = size - copy->word_size + 1;
    return true;
}

struct stack_copy copy_of_sample(const pk_raw_sample_record *sample, uint64_t sp,
                                 unsigned word_size)
{
    struct stack_copy copy = {.word_size = word_size, .sample = sample, .sampled_sp = sp};
    try_window(&copy, sample->stack_copy.rows, sp, sample->stack_copy.count, sp);
    return copy;
}

bool move_window(struct stack_copy *copy, uint64_t address)
{
    const pk_raw_sample_record *sample = copy->sample;
    if (is_in_window(copy, address) || try_window(copy, sample->stack_copy.rows, copy->sampled_sp,
                                                  sample->stack_copy.count, address))
        return true;
    PK_EACH_ROW (pk_memory_range, range, sample->memory_ranges) {
        pk_cursor memory = pk_cursor_over(sample->memory.rows, sample->memory.count, 0);
        pk_cursor_bytes(&memory, range->offset);
        const void *bytes = pk_cursor_bytes(&memory, range->size);
        if (bytes && try_window(copy, bytes, range->address, range->size, address))
            return true;
    }
    return false;
}

bool read_any_word(const struct stack_copy *copy, uint64_t address, uint64_t *word)
{
    struct stack_copy moved = *copy;
    return move_window(&moved, address) && read_word(&moved, address, word);
}
