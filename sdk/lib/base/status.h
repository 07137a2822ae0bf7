/* Exit statuses, for plugins that are commands. */
#ifndef PROFKIT_BASE_STATUS_H
#define PROFKIT_BASE_STATUS_H

#include <profkit/host.h>
#include <sys/wait.h>

enum {
    PK_STATUS_FAILED = 1,
    PK_STATUS_MISTAKE = 2
};

/* Logs and destroys an error. Returns the exit status that stands for it, or 0 for NULL. */
static inline int pk_log_failure(const pk_host *host, pk_error *error)
{
    if (!error)
        return 0;
    int status = error->kind == PK_ERROR_USAGE ? PK_STATUS_MISTAKE : PK_STATUS_FAILED;
    pk_log(host, PK_LOG_ERROR, "%s", error->message);
    pk_error_destroy(error);
    return status;
}

/* A status from waitpid, as a shell gives it. */
static inline int pk_shell_status(int status)
{
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

#endif
