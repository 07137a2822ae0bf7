/*
 * Stops threads for a moment, and undoes what that did to their system calls.
 *
 * A thread is traced only from its interrupt to its stop. One that stayed traced would be woken by
 * signals that it ignores, could not be debugged, and would start programs without their
 * set-user-ID rights. A thread that waits for a CPU stops only when it gets one, so many can be
 * under way.
 *
 * All calls must come from one thread, which gets PK_TRACER_SIGNAL and has no children.
 */
#ifndef PLUGINS_COMMON_PTRACE_TRACER_H
#define PLUGINS_COMMON_PTRACE_TRACER_H

#include "ptrace/procfs.h"

#include <signal.h>

/* It cuts a wait of the tracer short. */
#define PK_TRACER_SIGNAL SIGURG

/* Set the first group of fields, then begin. Neither callback may call the tracer. */
typedef struct pk_tracer {
    void *context;
    /* The thread stands still. After an exec, its id is that of its process. */
    void (*stopped)(void *context, int32_t tid, const pk_registers *registers);
    void (*resumed)(void *context, int32_t tid); /* follows `stopped`; or NULL */
    int32_t own_child; /* one whose exit status another thread of this process waits for; or 0 */

    uint64_t unmended; /* calls that we may have cut short, and could not make again */
    PK_VECTOR(struct pk_tracee) tracees;
    timer_t timer;
    volatile sig_atomic_t is_seizing;
} pk_tracer;

/* These two return 0, or an errno value. `place` is where the thread sleeps, or NULL. */
int pk_tracer_begin(pk_tracer *tracer);
int pk_tracer_interrupt(pk_tracer *tracer, const pk_task *task, const pk_task_place *place);

/* Whether the thread has yet to stop, or is ending a system call that we cut short. */
bool pk_tracer_holds(const pk_tracer *tracer, int32_t tid);

/* In the second case, the registers with which it made that call; or else NULL. */
const pk_registers *pk_tracer_saved_registers(const pk_tracer *tracer, int32_t tid);

/* Handles the threads that have stopped. */
void pk_tracer_poll(pk_tracer *tracer);

/* Goes on doing so until it holds none, a signal comes, or CLOCK_MONOTONIC reaches `deadline`. */
void pk_tracer_wait(pk_tracer *tracer, uint64_t deadline);

/* Lets all threads go. If `is_patient`, their system calls end first, however long that takes. */
void pk_tracer_end(pk_tracer *tracer, bool is_patient);

#endif
