/* [2] Questions about running processes and the CPUs, answered from /proc. */
#ifndef PROFKIT_BASE_PROC_H
#define PROFKIT_BASE_PROC_H

#include "base/system.h"

/* With `whole`, a process whose main thread has exited lives on in its other threads. */
bool pk_proc_is_alive(int32_t id, bool whole);

/* Adds the processes, other than this one, whose name or first argument is `name`. */
void pk_proc_find_named(const char *name, pk_ids *pids);

/* Adds the children of the processes in `family`, their children, and so on. */
void pk_proc_add_descendants(pk_ids *family);

/* For the caller to free. NULL where the kernel names none, as on most Arm machines. */
char *pk_proc_cpu_model(void);

/* Time that all CPUs have spent, in ticks. */
typedef struct pk_cpu_times {
    uint64_t all;
    uint64_t idle;
} pk_cpu_times;

pk_cpu_times pk_proc_cpu_times(void);

#endif
