/* What the parts of the daemon share. */
#ifndef DAEMON_DAEMON_H
#define DAEMON_DAEMON_H

#include "signals.h"
#include "spool.h"

#include <profkit/plugin.h>

enum {
    STATUS_FAILED = 1,
    STATUS_MISTAKE = 2
};

struct daemon {
    const pk_host *host;
    const pk_invocation *invocation;
    struct signals signals;
    struct spool spool;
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
