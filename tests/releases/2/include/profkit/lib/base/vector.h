/*
 * A growing array. A zeroed one is empty, and rows move when it grows.
 *
 *     PK_VECTOR(pk_mapping) mappings = {0};
 *     pk_push(&mappings, (pk_mapping){.start = start});
 *     PK_EACH (mapping, &mappings)
 *         use(mapping->start);
 *     pk_vector_clear(&mappings);
 */
#ifndef PROFKIT_BASE_VECTOR_H
#define PROFKIT_BASE_VECTOR_H

#include "base/memory.h"

#include <string.h>

#define PK_VECTOR(type)         \
    struct {                    \
        __typeof__(type) *rows; \
        uint32_t count;         \
        uint32_t capacity;      \
    }

typedef PK_VECTOR(uint8_t) pk_bytes;
typedef PK_VECTOR(uint32_t) pk_indexes;
typedef PK_VECTOR(uint64_t) pk_numbers;
typedef PK_VECTOR(const char *) pk_texts;

__attribute__((returns_nonnull)) void *pk_vector_grow_(void *rows, uint32_t *capacity,
                                                       size_t wanted, size_t row_size);

static inline void *pk_vector_room_(void *rows, uint32_t *capacity, size_t wanted, size_t row_size)
{
    return rows && wanted <= *capacity ? rows : pk_vector_grow_(rows, capacity, wanted, row_size);
}

/* Makes room for `total` rows. */
#define pk_reserve(vector, total) \
    ((vector)->rows =             \
         pk_vector_room_((vector)->rows, &(vector)->capacity, (total), sizeof *(vector)->rows))

/* Adds a row, and yields a pointer to it. */
#define pk_push(vector, ...)                                 \
    __extension__({                                          \
        __typeof__(*(vector)->rows) pushed_ = (__VA_ARGS__); \
        pk_reserve(vector, (size_t)(vector)->count + 1);     \
        (vector)->rows[(vector)->count] = pushed_;           \
        &(vector)->rows[(vector)->count++];                  \
    })

/* Adds `added` rows with no value yet, and yields a pointer to the first. */
#define pk_extend(vector, added)                      \
    __extension__({                                   \
        size_t added_ = (added);                      \
        pk_reserve(vector, (vector)->count + added_); \
        (vector)->count += (uint32_t)added_;          \
        (vector)->rows + ((vector)->count - added_);  \
    })

/* Adds copies of `copied` rows. */
#define pk_append(vector, source, copied)                                                   \
    __extension__({                                                                         \
        size_t copied_ = (copied);                                                          \
        if (copied_)                                                                        \
            memcpy(pk_extend(vector, copied_), (source), copied_ * sizeof *(vector)->rows); \
        (void)0;                                                                            \
    })

/* Adds zeroed rows until there are at least `total`. */
#define pk_fill(vector, total)                                                         \
    __extension__({                                                                    \
        size_t missing_ = (total) > (vector)->count ? (total) - (vector)->count : 0;   \
        if (missing_)                                                                  \
            memset(pk_extend(vector, missing_), 0, missing_ * sizeof *(vector)->rows); \
        (void)0;                                                                       \
    })

static inline void pk_sort_(void *rows, size_t count, size_t row_size,
                            int (*compare)(const void *, const void *))
{
    if (count > 1)
        qsort(rows, count, row_size, compare);
}

#define pk_sort(vector, compare) \
    pk_sort_((vector)->rows, (vector)->count, sizeof *(vector)->rows, (compare))

#define pk_vector_clear(vector) \
    (free((void *)(vector)->rows), (vector)->rows = NULL, (vector)->count = (vector)->capacity = 0)

/* Guards a local vector, whose first member is its rows. */
#define PK_AUTO_VECTOR PK_AUTO_FREE

/* These two serve tables too. Add no row during the loop. */
#define PK_EACH(row, vector)                                  \
    for (__typeof__(*(vector)->rows) *(row) = (vector)->rows; \
         (row) && (row) != (vector)->rows + (vector)->count; (row)++)

#define PK_ARRAY_OF(vector) ((pk_array){(vector)->rows, (vector)->count, sizeof *(vector)->rows})

/* Loops over a pk_array, with `row` pointing to each row. */
#define PK_EACH_ROW(type, row, array)                                          \
    for (__typeof__(type) const *(row) = (array).count ? (array).rows : NULL;  \
         (row) && (const void *)(row) != pk_array_row((array), (array).count); \
         (row) = (const void *)((const char *)(row) + (array).stride))

#endif
