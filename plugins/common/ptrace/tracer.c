#include "ptrace/tracer.h"

#include "ptrace/call_rules.h"
#include "ptrace/setuid.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

/* A stop is never consumed, so a signal that caused it is delivered even if we are killed. */
#define PEEK (WEXITED | WSTOPPED | WNOWAIT | __WALL | __WNOTHREAD)

#define WATCHDOG_INTERVAL (20 * PK_MILLISECOND)
#define LAST_WAIT PK_SECOND

enum {
    CALL_STOP = SIGTRAP | 0x80,
    INTERRUPT_STOP = SIGTRAP | PTRACE_EVENT_STOP << 8,
    EXEC_STOP = SIGTRAP | PTRACE_EVENT_EXEC << 8,
    /* The kernel's own results for a call that it means to restart. */
    FIRST_RESTART_CODE = 512,
    LAST_RESTART_CODE = 516
};

enum phase {
    INTERRUPTED,
    STARTING_PROGRAM,
    BEFORE_REST, /* of a call that we cut short */
    IN_REST,
    REAPED
};

struct pk_tracee {
    pk_task task;
    volatile enum phase phase;
    pk_task_place place;
    pk_registers registers; /* at the end of the call that we cut short */
    pk_syscall call;
    uint64_t done;
};

static struct pk_tracee *find(const pk_tracer *tracer, int32_t tid)
{
    PK_EACH (tracee, &tracer->tracees)
        if (tracee->task.tid == tid)
            return tracee;
    return NULL;
}

static void forget(pk_tracer *tracer, int32_t tid)
{
    struct pk_tracee *tracee = find(tracer, tid);
    if (tracee)
        *tracee = tracer->tracees.rows[--tracer->tracees.count];
}

static void resume(enum __ptrace_request how, int32_t tid, int signal)
{
    ptrace(how, tid, NULL, (void *)(long)signal);
}

static void detach(pk_tracer *tracer, int32_t tid, int signal)
{
    /* It fails if the thread was killed, and then we must still hear of its end. */
    if (ptrace(PTRACE_DETACH, tid, NULL, (void *)(long)signal) == 0)
        forget(tracer, tid);
}

/* A traced thread that has ended goes to its parent only once its tracer has waited for it. */
static void reap(const pk_tracer *tracer, int32_t tid)
{
    if (tid != tracer->own_child)
        waitpid(tid, NULL, WNOHANG | __WALL | __WNOTHREAD);
}

/* ---- Mending a call ---- */

/* If so, the call would have been cut short without us too. */
static bool is_handler_due(pk_task *task, int signal)
{
    pk_task_status status;
    return !pk_read_status(task, &status) ||
           (status.due_signals | (signal ? UINT64_C(1) << (signal - 1) : 0)) &
               status.handled_signals;
}

static bool run_rest(struct pk_tracee *tracee, int signal)
{
    pk_syscall rest;
    if (!pk_rest_of_call(&tracee->task, &tracee->call, tracee->done, &rest) ||
        is_handler_due(&tracee->task, signal))
        return false;
    pk_registers registers = tracee->registers;
    pk_aim_at_call(&registers, pk_program_counter(&registers) - PK_CALL_SIZE, &rest);
    pk_set_registers(tracee->task.tid, &registers);
    tracee->phase = BEFORE_REST;
    resume(PTRACE_SYSCALL, tracee->task.tid, signal);
    return true;
}

/* The program gets one result for all the parts. */
static void end_rest(pk_tracer *tracer, struct pk_tracee *tracee, int signal)
{
    pk_set_call_result(&tracee->registers, (int64_t)tracee->done);
    pk_set_registers(tracee->task.tid, &tracee->registers);
    detach(tracer, tracee->task.tid, signal);
}

static void follow_rest(pk_tracer *tracer, struct pk_tracee *tracee, int stop, bool may_go_on)
{
    int32_t tid = tracee->task.tid;
    int signal = stop == CALL_STOP || stop >> 8 ? 0 : stop;
    pk_registers registers;
    if (stop == CALL_STOP && tracee->phase == BEFORE_REST) {
        tracee->phase = IN_REST;
        /* Every stop takes back an interrupt. */
        if (!may_go_on)
            resume(PTRACE_INTERRUPT, tid, 0);
        resume(PTRACE_SYSCALL, tid, 0);
    } else if (stop == CALL_STOP) {
        int64_t result = pk_get_registers(tid, &registers) ? pk_call_result(&registers) : 0;
        bool was_woken =
            result == -EINTR || (-result >= FIRST_RESTART_CODE && -result <= LAST_RESTART_CODE);
        tracee->done += (uint64_t)PK_MAX(result, 0);
        if (!may_go_on || !(result > 0 || was_woken) || !run_rest(tracee, 0))
            end_rest(tracer, tracee, 0);
    } else if (may_go_on &&
               (signal ? !is_handler_due(&tracee->task, signal) : stop == INTERRUPT_STOP)) {
        resume(PTRACE_SYSCALL, tid, signal);
    } else {
        end_rest(tracer, tracee, signal);
    }
}

/* True if the thread has been resumed, to do the rest of its call. */
static bool mend(pk_tracer *tracer, struct pk_tracee *tracee, pk_registers *registers, int signal,
                 bool may_go_on)
{
    pk_task *task = &tracee->task;
    if (tracee->phase == STARTING_PROGRAM) {
        if (pk_repeat_exec_for_rights(task, registers))
            pk_set_registers(task->tid, registers);
        return false;
    }
    int64_t result = pk_call_result(registers);
    if ((result <= 0 && result != -EINTR) || !pk_ending_call(task->tid, registers, &tracee->call))
        return false;
    pk_complete_call(task, &tracee->call,
                     pk_is_at(registers, &tracee->place) ? &tracee->place.call
                                                         : &(pk_syscall){.number = -1});
    if (tracee->call.lacks_first) {
        tracer->unmended +=
            pk_may_be_cut_short(task, &tracee->call, result) && !is_handler_due(task, signal);
        return false;
    }
    if (result > 0) {
        tracee->registers = *registers;
        tracee->done = (uint64_t)result;
        return may_go_on && run_rest(tracee, signal);
    }
    if (pk_may_restart(task, &tracee->call) && !is_handler_due(task, signal)) {
        pk_restart_call(registers, &tracee->call);
        pk_set_registers(task->tid, registers);
    }
    return false;
}

/* ---- Stops ---- */

/* The thread now has the id of its process. It is stopped again when execve() has returned. */
static void follow_exec(pk_tracer *tracer, int32_t pid)
{
    /* Under its new id it takes no request until this stop has been consumed. */
    waitid(P_PID, (id_t)pid, &(siginfo_t){0}, (PEEK & ~(WNOWAIT | WEXITED)) | WNOHANG);
    unsigned long former_tid = 0;
    ptrace(PTRACE_GETEVENTMSG, pid, NULL, &former_tid);
    forget(tracer, (int32_t)former_tid);
    forget(tracer, pid);
    pk_push(&tracer->tracees,
            (struct pk_tracee){.task = {.pid = pid, .tid = pid}, .phase = STARTING_PROGRAM});
    resume(PTRACE_INTERRUPT, pid, 0);
    resume(PTRACE_CONT, pid, 0);
}

static void handle_stop(pk_tracer *tracer, int32_t tid, int stop)
{
    struct pk_tracee *tracee = find(tracer, tid);
    bool is_ending = !tracer->stopped;
    int signal = stop >> 8 ? 0 : stop;
    pk_registers registers;
    if (stop == EXEC_STOP) {
        follow_exec(tracer, tid);
    } else if (tracee && (tracee->phase == BEFORE_REST || tracee->phase == IN_REST)) {
        follow_rest(tracer, tracee, stop, !is_ending);
    } else if (!tracee || !pk_get_registers(tid, &registers)) {
        detach(tracer, tid, signal);
    } else {
        pk_registers mended = registers;
        bool is_job_control = !signal && stop != INTERRUPT_STOP;
        if (!is_ending)
            tracer->stopped(tracer->context, tid, &registers);
        if (!mend(tracer, tracee, &mended, signal, !is_ending && !is_job_control))
            detach(tracer, tid, signal);
        if (!is_ending && tracer->resumed)
            tracer->resumed(tracer->context, tid);
    }
}

/* False if there was nothing to handle. */
static bool handle_next(pk_tracer *tracer, int options)
{
    siginfo_t event = {0};
    if (!tracer->tracees.count)
        return false;
    if (waitid(P_ALL, 0, &event, PEEK | options) != 0 && errno == ECHILD)
        tracer->tracees.count = 0;
    if (!event.si_pid)
        return false;
    if (event.si_code == CLD_TRAPPED) {
        handle_stop(tracer, event.si_pid, event.si_status);
        return true;
    }
    reap(tracer, event.si_pid);
    forget(tracer, event.si_pid);
    return event.si_pid != tracer->own_child;
}

void pk_tracer_poll(pk_tracer *tracer)
{
    while (handle_next(tracer, WNOHANG))
        continue;
}

static void set_timer(pk_tracer *tracer, uint64_t time)
{
    struct itimerspec setting = {
        .it_interval = {.tv_nsec = WATCHDOG_INTERVAL},
        .it_value = {(time_t)(time / PK_SECOND), (long)(time % PK_SECOND)}};
    timer_settime(tracer->timer, TIMER_ABSTIME, &setting, NULL);
}

/* The timer that ends a wait is set only if there is time left, so it is not gone before that. */
void pk_tracer_wait(pk_tracer *tracer, uint64_t deadline)
{
    static const uint64_t shortest = PK_MILLISECOND / 50;
    pk_tracer_poll(tracer);
    if (!tracer->tracees.count || pk_now(CLOCK_MONOTONIC) + shortest >= deadline)
        return;
    set_timer(tracer, deadline);
    while (handle_next(tracer, 0) && pk_now(CLOCK_MONOTONIC) + shortest < deadline)
        continue;
    set_timer(tracer, pk_now(CLOCK_MONOTONIC) + WATCHDOG_INTERVAL);
}

/* ---- Seizing ---- */

/*
 * Seizing waits for an exec in the thread's process. That waits for the other threads to end, and
 * those that we hold wait for us. Only a signal breaks the circle.
 */
static void on_signal(int number, siginfo_t *info, void *context)
{
    (void)number;
    (void)context;
    pk_tracer *tracer = info->si_code == SI_TIMER ? info->si_value.sival_ptr : NULL;
    if (!tracer || !tracer->is_seizing)
        return;
    int saved = errno;
    PK_EACH (tracee, &tracer->tracees) {
        siginfo_t event = {0};
        waitid(P_PID, (id_t)tracee->task.tid, &event, PEEK | WNOHANG);
        if (event.si_pid && event.si_code != CLD_TRAPPED) {
            reap(tracer, event.si_pid);
            tracee->phase = REAPED;
        }
    }
    errno = saved;
}

int pk_tracer_begin(pk_tracer *tracer)
{
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO};
    sigaction(PK_TRACER_SIGNAL, &action, NULL);
    sigset_t others;
    sigfillset(&others);
    sigdelset(&others, PK_TRACER_SIGNAL);
    pthread_sigmask(SIG_SETMASK, &others, NULL);
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = PK_TRACER_SIGNAL,
                             .sigev_value.sival_ptr = tracer,
                             ._sigev_un._tid = gettid()};
    if (timer_create(CLOCK_MONOTONIC, &event, &tracer->timer) != 0)
        return errno;
    set_timer(tracer, pk_now(CLOCK_MONOTONIC) + WATCHDOG_INTERVAL);
    return 0;
}

int pk_tracer_interrupt(pk_tracer *tracer, const pk_task *task, const pk_task_place *place)
{
    long options = PTRACE_O_TRACEEXEC | PTRACE_O_TRACESYSGOOD;
    tracer->is_seizing = true;
    int refusal = ptrace(PTRACE_SEIZE, task->tid, NULL, (void *)options) == 0 ? 0 : errno;
    tracer->is_seizing = false;
    if (!refusal) {
        /* If it has run a program since, it has another id, and stops by itself. */
        resume(PTRACE_INTERRUPT, task->tid, 0);
        pk_push(&tracer->tracees,
                (struct pk_tracee){.task = {.pid = task->pid, .tid = task->tid},
                                   .place = place ? *place : (pk_task_place){.sp = 0}});
    }
    for (uint32_t i = tracer->tracees.count; i-- > 0;)
        if (tracer->tracees.rows[i].phase == REAPED)
            tracer->tracees.rows[i] = tracer->tracees.rows[--tracer->tracees.count];
    return refusal;
}

bool pk_tracer_holds(const pk_tracer *tracer, int32_t tid)
{
    return find(tracer, tid) != NULL;
}

const pk_registers *pk_tracer_saved_registers(const pk_tracer *tracer, int32_t tid)
{
    const struct pk_tracee *tracee = find(tracer, tid);
    return tracee && (tracee->phase == BEFORE_REST || tracee->phase == IN_REST) ? &tracee->registers
                                                                                : NULL;
}

static void pass_over(void *context, int32_t tid, const pk_registers *registers)
{
    (void)context;
    (void)tid;
    (void)registers;
}

void pk_tracer_end(pk_tracer *tracer, bool is_patient)
{
    tracer->stopped = is_patient ? pass_over : NULL;
    tracer->resumed = NULL;
    PK_EACH (tracee, &tracer->tracees)
        if (!is_patient)
            resume(PTRACE_INTERRUPT, tracee->task.tid, 0);
    uint64_t deadline = pk_now(CLOCK_MONOTONIC) + LAST_WAIT;
    while (tracer->tracees.count && (is_patient || pk_now(CLOCK_MONOTONIC) < deadline))
        pk_tracer_wait(tracer, pk_now(CLOCK_MONOTONIC) + LAST_WAIT);
    timer_delete(tracer->timer);
    pk_vector_clear(&tracer->tracees);
}
