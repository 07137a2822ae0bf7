/* The daemon keeps its signals blocked, and takes them only while it waits. */
#ifndef DAEMON_SIGNALS_H
#define DAEMON_SIGNALS_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

struct signals {
    sigset_t awaited;
    uint32_t stop_requests; /* signals that come close together count once */
    uint64_t last_request_time;
    bool reload;
};

void signals_block(struct signals *signals);

/* Returns after a signal or the end of a child, or at this time on the monotonic clock. */
void signals_wait_until(struct signals *signals, uint64_t time);

/* Whether a request to stop has come since the last wait. */
bool signals_stop_is_pending(void);

/* Waits until this time for one of a set of blocked signals. Returns it, or -1. */
int signal_take(const sigset_t *set, uint64_t time);

#endif
