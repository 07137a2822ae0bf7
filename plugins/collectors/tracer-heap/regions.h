/* A process's anonymous mappings. Any part of one can be unmapped. A zeroed set is empty. */
#ifndef PLUGINS_COLLECTORS_TRACER_HEAP_REGIONS_H
#define PLUGINS_COLLECTORS_TRACER_HEAP_REGIONS_H

#include "base/vector.h"

typedef struct region {
    uint64_t start;
    uint64_t end;
    uint64_t block; /* of the call that mapped it */
} region;

/* They are sorted and disjoint. */
typedef PK_VECTOR(region) regions;

/* Adds to `removed` the parts that lay in a range. */
void regions_remove(regions *all, uint64_t start, uint64_t end, regions *removed);

/* Its range must be free. */
void regions_add(regions *all, region added);

#endif
