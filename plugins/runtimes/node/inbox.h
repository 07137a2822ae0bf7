/* The socket at which the processes of one run hand in their logs. See protocol.h. */
#ifndef PROFKIT_RUNTIMES_NODE_INBOX_H
#define PROFKIT_RUNTIMES_NODE_INBOX_H

#include "log.h"

typedef struct inbox {
    const pk_host *host;
    int listener;
    char name[48];
    PK_VECTOR(int) callers;   /* whose greeting has not come yet */
    PK_VECTOR(v8_log *) logs; /* that no process has taken */
    uint64_t checked_at;      /* on CLOCK_MONOTONIC */
    bool has_announced;
    bool has_refused;
} inbox;

pk_error *inbox_open(const pk_host *host, inbox **opened);
void inbox_close(inbox *self);

/* Takes in what has arrived. */
void inbox_check(inbox *self);

/* A log that the process had begun by `time`, which is then the caller's; or NULL. */
v8_log *inbox_take(inbox *self, int32_t pid, uint64_t time);

#endif
