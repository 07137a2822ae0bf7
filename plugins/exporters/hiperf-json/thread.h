/* What hiperf's JSON has for one event in one thread: its functions by file, and its call trees. */
#ifndef HIPERF_JSON_THREAD_H
#define HIPERF_JSON_THREAD_H

#include "symbols.h"

struct thread_weight {
    int32_t pid;
    int32_t tid;
    const pk_weight *weight;
};

/* The weights from `first` up to `end` are those of the thread. */
void thread_write(struct symbols *symbols, const struct thread_weight *first,
                  const struct thread_weight *end, FILE *stream);

#endif
