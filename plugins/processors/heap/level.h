/* The size of the heap over time, in steps that widen as a run goes on. A zeroed one is empty. */
#ifndef PLUGINS_PROCESSORS_HEAP_LEVEL_H
#define PLUGINS_PROCESSORS_HEAP_LEVEL_H

#include "base/vector.h"

struct level {
    uint64_t step;
    pk_numbers highest; /* by step; of several sources, the highest */
    uint64_t time;      /* of the last change, since its source began */
    uint64_t value;
};

void level_set(struct level *self, uint64_t time, uint64_t value);

#endif
