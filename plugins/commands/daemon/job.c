#include "job.h"

#include "base/system.h"
#include "files.h"
#include "signals.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

/* Not SIGTERM or SIGINT: those may be sent to the whole group, and the daemon decides on them. */
#define FINISH_SIGNAL SIGUSR1
#define END_SIGNAL SIGUSR2
#define TERMINATE_GRACE (5 * PK_SECOND)
/* A process that waits in the kernel, as on a dead file server, may outlast SIGKILL. */
#define KILL_GRACE PK_SECOND
#define KILL_STEP (50 * PK_MILLISECOND)

struct supervisor {
    pid_t worker; /* 0 once it is reaped */
    struct job_result *result;
    sigset_t awaited;
};

static int32_t parent_of(int32_t pid)
{
    PK_AUTO_FREE char *stat = pk_read_text("/proc/%d/stat", pid);
    const char *after_name = stat ? strrchr(stat, ')') : NULL;
    return after_name ? (int32_t)strtol(after_name + strlen(") S"), NULL, 10) : 0;
}

static void signal_descendants(int number)
{
    /* The /proc of another pid namespace would name strangers. */
    char self[16] = "";
    if (readlink("/proc/self", self, sizeof self - 1) < 0 || strtol(self, NULL, 10) != getpid())
        return;
    PK_AUTO_VECTOR pk_ids all = {0};
    PK_AUTO_VECTOR pk_ids parents = {0};
    PK_AUTO_VECTOR pk_ids family = {0};
    pk_list_ids(&all, "/proc");
    PK_EACH (pid, &all)
        pk_push(&parents, parent_of(*pid));
    pk_push(&family, getpid());
    for (uint32_t member = 0; member < family.count; member++) {
        for (uint32_t i = 0; i < parents.count; i++) {
            if (parents.rows[i] != family.rows[member] || pk_ids_contain(&family, all.rows[i]))
                continue;
            pk_push(&family, all.rows[i]);
            kill(all.rows[i], number);
            kill(all.rows[i], SIGCONT);
        }
    }
}

/* Returns whether any child is left. */
static bool reap_children(struct supervisor *self)
{
    pid_t pid;
    for (int status; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        if (pid == self->worker) {
            self->worker = 0;
            self->result->status = status;
        }
    }
    return pid == 0;
}

static bool all_end_within(struct supervisor *self, uint64_t grace)
{
    uint64_t deadline = pk_now(CLOCK_MONOTONIC) + grace;
    while (reap_children(self))
        if (pk_now(CLOCK_MONOTONIC) >= deadline ||
            signal_take(&self->awaited, deadline) == END_SIGNAL)
            return false;
    return true;
}

static void end_all(struct supervisor *self)
{
    signal_descendants(SIGTERM);
    if (all_end_within(self, TERMINATE_GRACE))
        return;
    /* Repeated, for those that were forking meanwhile. */
    uint64_t deadline = pk_now(CLOCK_MONOTONIC) + KILL_GRACE;
    do
        signal_descendants(SIGKILL);
    while (!all_end_within(self, KILL_STEP) && pk_now(CLOCK_MONOTONIC) < deadline);
}

/* The second step covers a parent that died before the first. */
static void follow_parent(pid_t parent, int number)
{
    prctl(PR_SET_PDEATHSIG, number);
    if (getppid() != parent)
        raise(number);
}

static void supervise(struct supervisor *self, const struct job_plan *plan)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    pid_t pid = getpid();
    if ((self->worker = fork()) < 0) {
        *self->result = (struct job_result){.status = W_EXITCODE(1, 0), .exec_error = errno};
        return;
    }
    if (self->worker == 0) {
        follow_parent(pid, SIGKILL);
        int status = plan->work(plan->context, self->result);
        self->result->returned = true;
        exit(status);
    }
    while (self->worker && !self->result->was_ended) {
        int number = signal_take(&self->awaited, UINT64_MAX);
        reap_children(self);
        if (self->worker && number == FINISH_SIGNAL)
            kill(self->worker, SIGTERM);
        self->result->was_ended = self->worker && number == END_SIGNAL;
    }
    if (self->worker && plan->is_round)
        kill(self->worker, SIGKILL);
    if (self->worker || (plan->is_round && !self->result->returned))
        end_all(self);
    if (plan->scratch)
        remove_tree(plan->scratch);
}

pk_error *job_start(struct job *job, const struct job_plan *plan)
{
    struct supervisor self = {.result = mmap(NULL, sizeof *self.result, PROT_READ | PROT_WRITE,
                                             MAP_SHARED | MAP_ANONYMOUS, -1, 0)};
    if (self.result == MAP_FAILED)
        pk_out_of_memory();
    sigemptyset(&self.awaited);
    sigaddset(&self.awaited, FINISH_SIGNAL);
    sigaddset(&self.awaited, END_SIGNAL);
    sigaddset(&self.awaited, SIGCHLD);
    sigset_t mask;
    sigprocmask(SIG_BLOCK, &self.awaited, &mask);
    pid_t daemon = getpid();
    pid_t pid = fork();
    if (pid == 0) {
        close(plan->lock);
        follow_parent(daemon, END_SIGNAL);
        supervise(&self, plan);
        _exit(0);
    }
    pk_error *error = pid < 0 ? pk_fail_errno(errno, "cannot start a process") : NULL;
    sigprocmask(SIG_SETMASK, &mask, NULL);
    if (error)
        munmap(self.result, sizeof *self.result);
    else
        *job = (struct job){pid, self.result};
    return error;
}

void job_ask_to_finish(const struct job *job)
{
    if (job->supervisor)
        kill(job->supervisor, FINISH_SIGNAL);
}

void job_end(const struct job *job)
{
    if (job->supervisor)
        kill(job->supervisor, END_SIGNAL);
}

bool job_reap(struct job *job, struct job_result *result)
{
    int status = 0;
    if (!job->supervisor || waitpid(job->supervisor, &status, WNOHANG) == 0)
        return false;
    *result = *job->shared;
    /* A supervisor that was killed took its worker along. */
    if (status)
        result->status = status;
    munmap(job->shared, sizeof *job->shared);
    *job = (struct job){0};
    return true;
}
