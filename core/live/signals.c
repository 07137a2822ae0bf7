#include "live/signals.h"

#include "base/system.h"
#include "support/cleanup.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>

/* The last two are ignored, so that a write fails with a message instead. */
static const int HANDLED[] = {SIGINT, SIGTERM, SIGHUP, SIGUSR2, SIGCHLD, SIGPIPE, SIGXFSZ};

static struct {
    struct sigaction inherited[PK_COUNT_OF(HANDLED)];
    int wake;
    volatile sig_atomic_t mode;
    volatile sig_atomic_t stop_requests;
    volatile sig_atomic_t last_signal;
    _Atomic bool wants_output;
    uint64_t last_request_time;
} state = {.wake = -1};

static void request_stop(int number)
{
    uint64_t now = pk_now(CLOCK_MONOTONIC);
    if (state.stop_requests && now - state.last_request_time < PK_SAME_REQUEST_WINDOW)
        return;
    if (state.mode == SIGNALS_ABORT || (state.mode == SIGNALS_FINISH && state.stop_requests)) {
        cleanup_run();
        signal(number, SIG_DFL);
        raise(number);
    }
    state.last_request_time = now;
    state.last_signal = number;
    state.stop_requests++;
}

static void on_signal(int number)
{
    int saved = errno;
    if (number == SIGUSR2)
        state.wants_output = true;
    else if (number != SIGCHLD)
        request_stop(number);
    eventfd_write(state.wake, 1);
    errno = saved;
}

static void on_crash(int number)
{
    cleanup_run();
    raise(number);
}

/* A handler that is there already belongs to a sanitizer. An exec drops ours. */
static void clean_up_after_crashes(void)
{
    static const int crashes[] = {SIGSEGV, SIGABRT, SIGILL, SIGFPE, SIGQUIT};
    struct sigaction action = {.sa_handler = on_crash, .sa_flags = SA_RESETHAND}, present;
    for (size_t i = 0; i < PK_COUNT_OF(crashes); i++)
        if (sigaction(crashes[i], NULL, &present) == 0 && present.sa_handler == SIG_DFL)
            sigaction(crashes[i], &action, NULL);
}

void signals_install(void)
{
    clean_up_after_crashes();
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART | SA_NOCLDSTOP};
    sigfillset(&action.sa_mask);
    state.wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    for (size_t i = 0; i < PK_COUNT_OF(HANDLED); i++) {
        int number = HANDLED[i];
        sigaction(number, NULL, &state.inherited[i]);
        bool under_nohup = number == SIGHUP && state.inherited[i].sa_handler == SIG_IGN;
        if (number == SIGPIPE || number == SIGXFSZ)
            signal(number, SIG_IGN);
        else if (!under_nohup)
            sigaction(number, &action, NULL);
    }
}

void signals_restore(void)
{
    for (size_t i = 0; i < PK_COUNT_OF(HANDLED); i++)
        sigaction(HANDLED[i], &state.inherited[i], NULL);
}

void signals_after_fork(void)
{
    close(state.wake);
    state.wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    state.mode = SIGNALS_FINISH;
}

void signals_set_mode(enum signal_mode mode)
{
    state.mode = mode;
}

int signals_descriptor(void)
{
    return state.wake;
}

void signals_drain(void)
{
    eventfd_t ignored;
    eventfd_read(state.wake, &ignored);
}

void signals_wait(int milliseconds)
{
    poll(&(struct pollfd){.fd = state.wake, .events = POLLIN}, 1, milliseconds);
    signals_drain();
}

int signals_stop_requests(void)
{
    return state.stop_requests;
}

bool signals_take_output_request(void)
{
    return atomic_exchange(&state.wants_output, false);
}

bool signals_interrupted(void)
{
    return state.last_signal == SIGINT;
}
