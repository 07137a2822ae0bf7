/* Questions about running processes and the CPUs, answered from /proc. */
#ifndef PROFKIT_BASE_PROC_H
#define PROFKIT_BASE_PROC_H

#include "base/system.h"
#include "base/table.h"

/* With `whole`, a process whose main thread has exited lives on in its other threads. */
bool pk_proc_is_alive(int32_t id, bool whole);

/* Adds the processes, other than this one, whose name or first argument is `name`. */
void pk_proc_find_named(const char *name, pk_ids *pids);

/* Finds processes of a name that start after the first look. Set `name`, and zero the rest. */
typedef struct pk_proc_lookout {
    const char *name;
    pk_ids earlier;
    PK_TABLE(struct {
        int32_t key;
        uint64_t time;
    })
    first_seen;
    uint64_t swept_at;
} pk_proc_lookout;

/* Adds those that are there now. It is cheap enough to be called every few milliseconds. */
void pk_proc_find_new(pk_proc_lookout *lookout, pk_ids *pids);
void pk_proc_lookout_clear(pk_proc_lookout *lookout);

/* Fills an empty list. The texts live in the arena. */
void pk_proc_command_line(int32_t pid, pk_texts *arguments, pk_arena *arena);

/* The CPU time that a process has used; 0 if it is gone. */
uint64_t pk_proc_cpu_time(int32_t pid);

/* The folder of a cgroup that is given by its name or its path, for the caller to free. */
pk_error *pk_proc_find_cgroup(const char *name, char **path);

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
