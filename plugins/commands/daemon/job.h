/*
 * Work in another process, which the daemon never has to block on: a round, a check or an upload.
 *
 * A supervisor process stands between the daemon and the worker. It adopts the worker's orphans,
 * so it can end all that the worker started, and it does so too if the daemon is killed. No
 * process group is made, so a launched command keeps the terminal.
 */
#ifndef DAEMON_JOB_H
#define DAEMON_JOB_H

#include <profkit/error.h>
#include <stdbool.h>
#include <sys/types.h>

struct job_result {
    int status;     /* as from waitpid */
    int exec_error; /* an errno value that the worker may leave here */
    bool returned;  /* from `work`, without a crash, an exit or an exec */
    bool was_ended; /* by job_end, while the worker still ran */
};

struct job_plan {
    /* Runs in the worker, with the daemon's signals blocked, and returns its exit status. */
    int (*work)(const void *context, struct job_result *result);
    const void *context;
    int lock;            /* closed in the job, so that it keeps no new daemon out */
    const char *scratch; /* a folder to remove afterwards; or NULL */
    /*
     * For a worker that acts on SIGTERM and waits for its children, as a round does: ending the job
     * kills it at once, and what it started is ended if it does not return.
     */
    bool is_round;
};

struct job {
    pid_t supervisor; /* 0 if no job runs */
    struct job_result *shared;
};

pk_error *job_start(struct job *job, const struct job_plan *plan);

/* Passes SIGTERM to the worker. */
void job_ask_to_finish(const struct job *job);

/* Its processes get SIGTERM, and SIGKILL after five seconds or at a second call. */
void job_end(const struct job *job);

/* True once, when the job is over. */
bool job_reap(struct job *job, struct job_result *result);

#endif
