/* [2] Sorting many rows by an address, faster than qsort can, and searching them by it. */
#ifndef PROFKIT_BASE_SORT_H
#define PROFKIT_BASE_SORT_H

#include "base/vector.h"

void pk_sort_by_number_(void *rows, size_t count, size_t row_size, size_t number_offset,
                        int (*compare)(const void *, const void *));

/* Sorts a vector by a uint64_t field. Ties go by `compare`, or if it is NULL keep their order. */
#define pk_sort_by_number(vector, field, compare)                               \
    pk_sort_by_number_((vector)->rows, (vector)->count, sizeof *(vector)->rows, \
                       offsetof(__typeof__(*(vector)->rows), field), (compare))

static inline uint32_t pk_count_up_to_(const void *rows, uint32_t count, size_t row_size,
                                       size_t number_offset, uint64_t number)
{
    uint32_t low = 0;
    for (uint32_t high = count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (*(const uint64_t *)((const char *)rows + middle * row_size + number_offset) <= number)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* In a vector that is sorted by a uint64_t field: how many rows have at most `number` there. */
#define pk_count_up_to(vector, field, number)                                \
    pk_count_up_to_((vector)->rows, (vector)->count, sizeof *(vector)->rows, \
                    offsetof(__typeof__(*(vector)->rows), field), (number))

/* Likewise, how many have less: the index of the first row from `number` on. */
#define pk_count_below(vector, field, number) \
    ((number) ? pk_count_up_to(vector, field, (number)-1) : 0)

#endif
