/* Copies of records of the ordered stream, oldest first. A zeroed one is empty. */
#ifndef PROFKIT_BACKTRACK_QUEUE_H
#define PROFKIT_BACKTRACK_QUEUE_H

#include "base/vector.h"

#include <profkit/sample.h>

/* One allocation, with all that its record points to. A sample is kept as a raw one. */
struct entry {
    struct entry *next;
    size_t size;
    pk_record *record;
};

struct queue {
    struct entry *first;
    struct entry *last;
    size_t size;
};

void queue_add(struct queue *queue, const pk_record *record);

/* Takes out the first, which the caller frees. */
struct entry *queue_take(struct queue *queue);

void queue_clear(struct queue *queue);

#endif
