#include "signals.h"

#include "base/system.h"

#define LONGEST_WAIT (3600 * PK_SECOND)

void signals_block(struct signals *signals)
{
    static const int AWAITED[] = {SIGINT, SIGTERM, SIGHUP, SIGCHLD};
    *signals = (struct signals){0};
    sigemptyset(&signals->awaited);
    for (size_t i = 0; i < PK_COUNT_OF(AWAITED); i++)
        sigaddset(&signals->awaited, AWAITED[i]);
    sigprocmask(SIG_BLOCK, &signals->awaited, NULL);
}

static void note_stop_request(struct signals *signals)
{
    uint64_t now = pk_now(CLOCK_MONOTONIC);
    if (signals->stop_requests && now - signals->last_request_time < PK_SAME_REQUEST_WINDOW)
        return;
    signals->last_request_time = now;
    signals->stop_requests++;
}

bool signals_stop_is_pending(void)
{
    sigset_t pending;
    sigpending(&pending);
    return sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM);
}

int signal_take(const sigset_t *set, uint64_t time)
{
    uint64_t now = pk_now(CLOCK_MONOTONIC);
    uint64_t left = time > now ? PK_MIN(time - now, LONGEST_WAIT) : 0;
    struct timespec timeout = {(time_t)(left / PK_SECOND), (long)(left % PK_SECOND)};
    return sigtimedwait(set, NULL, &timeout);
}

void signals_wait_until(struct signals *signals, uint64_t time)
{
    for (int number; (number = signal_take(&signals->awaited, time)) > 0; time = 0) {
        if (number == SIGHUP)
            signals->reload = true;
        else if (number != SIGCHLD)
            note_stop_request(signals);
    }
}
