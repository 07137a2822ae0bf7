/* The daemon outlives most errors: it logs them, and goes on. */
#ifndef DAEMON_FAILURE_H
#define DAEMON_FAILURE_H

#include <profkit/host.h>

enum {
    STATUS_FAILED = 1,
    STATUS_MISTAKE = 2
};

/* Logs and destroys an error. Returns the exit status that stands for it, or 0 for NULL. */
static inline int log_failure(const pk_host *host, pk_error *error)
{
    if (!error)
        return 0;
    int status = error->kind == PK_ERROR_USAGE ? STATUS_MISTAKE : STATUS_FAILED;
    pk_log(host, PK_LOG_ERROR, "%s", error->message);
    pk_error_destroy(error);
    return status;
}

#endif
