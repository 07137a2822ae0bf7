#include "base/vector.h"

void *pk_vector_grow_(void *rows, uint32_t *capacity, size_t wanted, size_t row_size)
{
    /* The last index is PK_NONE. */
    if (wanted >= UINT32_MAX)
        pk_out_of_memory();
    size_t doubled = PK_MAX((size_t)*capacity * 2, 8);
    size_t grown = PK_MAX(doubled, wanted);
    *capacity = (uint32_t)PK_MIN(grown, UINT32_MAX - 1);
    return pk_reallocate(rows, *capacity, row_size);
}
