/* Sorting many rows by an address, where qsort would take most of a report's last step. */
#ifndef PROFKIT_BASE_SORT_H
#define PROFKIT_BASE_SORT_H

#include "base/vector.h"

void pk_sort_by_number_(void *rows, size_t count, size_t row_size, size_t number_offset,
                        int (*compare)(const void *, const void *));

/* Sorts a vector by a uint64_t field. Rows that tie go by `compare`, or if NULL keep their order.
 */
#define pk_sort_by_number(vector, field, compare)                               \
    pk_sort_by_number_((vector)->rows, (vector)->count, sizeof *(vector)->rows, \
                       offsetof(__typeof__(*(vector)->rows), field), (compare))

#endif
