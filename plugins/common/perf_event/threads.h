/* What /proc tells of threads that belong to others. */
#ifndef PROFKIT_PERF_EVENT_THREADS_H
#define PROFKIT_PERF_EVENT_THREADS_H

#include "base/system.h"

enum {
    PK_COMM_SIZE = 16
};

typedef struct pk_thread_status {
    char state;                  /* as ps shows it; 0 if the thread is gone */
    char comm[4 * PK_COMM_SIZE]; /* the kernel's own threads have longer names */
} pk_thread_status;

pk_thread_status pk_thread_status_of(int32_t tid);

/* Its pid, or `tid` if it is gone. */
int32_t pk_process_of(int32_t tid);

/*
 * A new thread inherits events some time before /proc lists it. This waits, for a short while at
 * most, until none of `tids` can still be in a clone() that it had begun before the call.
 */
void pk_await_clones(const pk_ids *tids);

#endif
