/* What /proc tells of a thread without stopping it, in a form that is cheap to ask for often. */
#ifndef PLUGINS_COMMON_PTRACE_PROCFS_H
#define PLUGINS_COMMON_PTRACE_PROCFS_H

#include "perf_event/threads.h"
#include "ptrace/registers.h"

#include <profkit/collector.h>

typedef struct pk_task {
    int32_t pid;
    int32_t tid;
    bool keeps_files; /* open until pk_task_close(), while descriptors are plenty */
    int files[4];     /* each is a descriptor + 1, or 0 */
} pk_task;

typedef PK_VECTOR(pk_task) pk_tasks;

typedef struct pk_task_times {
    uint64_t ran;      /* it lags by up to a scheduler tick while the thread is on a CPU */
    uint64_t queued;   /* ready to run, but without a CPU */
    uint64_t arrivals; /* on a CPU */
} pk_task_times;

typedef struct pk_task_status {
    char state;
    int32_t tracer;
    uint32_t effective_uid;
    uint32_t effective_gid;
    uint64_t capabilities;
    uint64_t due_signals; /* pending and not blocked; bit 0 is signal 1 */
    uint64_t handled_signals;
    uint64_t sleeps;
    uint64_t preemptions;
} pk_task_status;

/* Where the kernel put a program. It changes with an exec. */
typedef struct pk_program_layout {
    uint64_t code_start;
    uint64_t code_end;
    uint64_t stack_top; /* 0 if it is hidden from us, or gone */
} pk_program_layout;

/* Hundredths of a second on a CPU. The kernel divides them by where its timer finds the thread. */
typedef struct pk_ticks {
    uint64_t user;
    uint64_t system;
} pk_ticks;

typedef struct pk_task_stat {
    char name[PK_COMM_SIZE];
    int32_t cpu;
    uint64_t page_faults;
    pk_ticks ticks;
    uint64_t children_time; /* on a CPU, of those that the process has waited for */
    pk_program_layout layout;
} pk_task_stat;

/* Where a thread that does not run has entered the kernel. */
typedef struct pk_task_place {
    pk_syscall call; /* its number is -1 if it is in none */
    uint64_t sp;
    uint64_t pc;
} pk_task_place;

/* Each is false if the thread is gone. */
bool pk_read_times(pk_task *task, pk_task_times *times);
bool pk_read_status(pk_task *task, pk_task_status *status);
bool pk_read_stat(pk_task *task, pk_task_stat *stat);

/* 0, or an errno value: EAGAIN if it runs, EPERM or EACCES if we may not trace it. */
int pk_read_place(pk_task *task, pk_task_place *place);

static inline bool pk_has_ended(const pk_task_status *status)
{
    return status->state == 'Z' || status->state == 'X';
}

/* Whether a stopped thread is still in the call that it was seen asleep in. */
bool pk_is_at(const pk_registers *registers, const pk_task_place *place);

void pk_task_close(pk_task *task);

/* Adds the threads that a target of processes or threads has now. */
void pk_list_tasks(const pk_target *target, pk_tasks *tasks);

#endif
