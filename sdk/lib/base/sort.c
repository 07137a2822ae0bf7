#include "base/sort.h"

#include <limits.h>

enum {
    DIGIT_BITS = 9,
    DIGIT_VALUES = 1 << DIGIT_BITS
};

typedef struct entry {
    uint64_t number;
    const char *row;
} entry;

static size_t digit_of(entry sorted, unsigned shift)
{
    return sorted.number >> shift & (DIGIT_VALUES - 1);
}

static void sort_by_digit(const entry *from, entry *to, size_t count, unsigned shift)
{
    size_t starts[DIGIT_VALUES + 1] = {0};
    for (size_t i = 0; i < count; i++)
        starts[digit_of(from[i], shift) + 1]++;
    for (size_t digit = 1; digit < DIGIT_VALUES; digit++)
        starts[digit] += starts[digit - 1];
    for (size_t i = 0; i < count; i++)
        to[starts[digit_of(from[i], shift)]++] = from[i];
}

void pk_sort_by_number_(void *rows, size_t count, size_t row_size, size_t number_offset,
                        int (*compare)(const void *, const void *))
{
    if (count < 2)
        return;
    PK_AUTO_FREE char *copy = memcpy(pk_reallocate(NULL, count, row_size), rows, count * row_size);
    PK_AUTO_FREE entry *entries = pk_allocate(count, sizeof *entries);
    PK_AUTO_FREE entry *spare = pk_allocate(count, sizeof *spare);
    uint64_t varying = 0;
    for (size_t i = 0; i < count; i++) {
        entries[i].row = copy + i * row_size;
        memcpy(&entries[i].number, entries[i].row + number_offset, sizeof(uint64_t));
        varying |= entries[i].number ^ entries[0].number;
    }
    for (unsigned shift = 0; shift < sizeof varying * CHAR_BIT; shift += DIGIT_BITS) {
        if (!digit_of((entry){.number = varying}, shift))
            continue;
        entry *sorted = spare;
        sort_by_digit(entries, sorted, count, shift);
        spare = entries;
        entries = sorted;
    }

    for (size_t i = 0, first_tied = 0; i < count; i++) {
        memcpy((char *)rows + i * row_size, entries[i].row, row_size);
        if (i + 1 < count && entries[i + 1].number == entries[i].number)
            continue;
        if (compare)
            pk_sort_((char *)rows + first_tied * row_size, i + 1 - first_tied, row_size, compare);
        first_tied = i + 1;
    }
}
