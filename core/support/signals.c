#include "support/signals.h"

#include "base/system.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/resource.h>

/* timeout(1) and sudo deliver one request twice: to the process, and to its group. */
#define SAME_REQUEST_WINDOW (500 * PK_MILLISECOND)
enum {
    GUARDED_FILE_LIMIT = 64
};

/* The last two are ignored, so that a write fails with a message instead. */
static const int HANDLED[] = {SIGINT, SIGTERM, SIGHUP, SIGCHLD, SIGPIPE, SIGXFSZ};

static struct {
    struct sigaction inherited[PK_COUNT_OF(HANDLED)];
    struct rlimit inherited_descriptors;
    struct rlimit inherited_locked_memory;
    int wake;
    volatile sig_atomic_t mode;
    volatile sig_atomic_t stop_requests;
    volatile sig_atomic_t last_signal;
    volatile sig_atomic_t hangup_reloads;
    volatile sig_atomic_t reload;
    volatile sig_atomic_t file_shrank;
    uintptr_t page_size;
    uint64_t last_request_time;
    const char *volatile guarded[GUARDED_FILE_LIMIT];
} state = {.wake = -1};

static void remove_guarded_files(void)
{
    for (size_t i = 0; i < GUARDED_FILE_LIMIT; i++)
        if (state.guarded[i])
            unlink(state.guarded[i]);
}

static void request_stop(int number)
{
    uint64_t now = pk_now(CLOCK_MONOTONIC);
    if (state.stop_requests && now - state.last_request_time < SAME_REQUEST_WINDOW)
        return;
    if (state.mode == SIGNALS_ABORT || (state.mode == SIGNALS_FINISH && state.stop_requests)) {
        remove_guarded_files();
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
    if (number == SIGHUP && state.hangup_reloads)
        state.reload = true;
    else if (number != SIGCHLD)
        request_stop(number);
    eventfd_write(state.wake, 1);
    errno = saved;
}

static void handle(int number)
{
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART | SA_NOCLDSTOP};
    sigfillset(&action.sa_mask);
    sigaction(number, &action, NULL);
}

/*
 * Plugins map the binaries that they read, and a build may truncate one meanwhile. Zeros in place
 * of the lost page cost some names, where the signal would cost the whole profile.
 */
static void on_bus_error(int number, siginfo_t *info, void *context)
{
    (void)context;
    void *page = (void *)((uintptr_t)info->si_addr & ~(state.page_size - 1));
    if (info->si_code == BUS_ADRERR &&
        mmap(page, state.page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
             -1, 0) != MAP_FAILED) {
        state.file_shrank = true;
        return;
    }
    signal(number, SIG_DFL);
    raise(number);
}

bool signals_saw_file_shrink(void)
{
    return state.file_shrank;
}

void signals_install(void)
{
    state.page_size = (uintptr_t)sysconf(_SC_PAGESIZE);
    sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO},
              NULL);
    state.wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    for (size_t i = 0; i < PK_COUNT_OF(HANDLED); i++) {
        int number = HANDLED[i];
        sigaction(number, NULL, &state.inherited[i]);
        bool under_nohup = number == SIGHUP && state.inherited[i].sa_handler == SIG_IGN;
        if (number == SIGPIPE || number == SIGXFSZ)
            signal(number, SIG_IGN);
        else if (!under_nohup)
            handle(number);
    }
    atexit(remove_guarded_files);

    getrlimit(RLIMIT_MEMLOCK, &state.inherited_locked_memory);
    /* Each event takes a descriptor per thread and CPU, and each module one more. */
    getrlimit(RLIMIT_NOFILE, &state.inherited_descriptors);
    rlim_t most = state.inherited_descriptors.rlim_max;
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){most, most});
}

void signals_restore(void)
{
    for (size_t i = 0; i < PK_COUNT_OF(HANDLED); i++)
        sigaction(HANDLED[i], &state.inherited[i], NULL);
    setrlimit(RLIMIT_NOFILE, &state.inherited_descriptors);
    setrlimit(RLIMIT_MEMLOCK, &state.inherited_locked_memory);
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

void signals_reload_on_hangup(void)
{
    state.hangup_reloads = true;
    handle(SIGHUP);
}

bool signals_take_reload(void)
{
    if (!state.reload)
        return false;
    state.reload = false;
    return true;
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

bool signals_interrupted(void)
{
    return state.last_signal == SIGINT;
}

static void replace_guarded(const char *old, const char *new)
{
    for (size_t i = 0; i < GUARDED_FILE_LIMIT; i++) {
        if (state.guarded[i] == old) {
            state.guarded[i] = new;
            return;
        }
    }
}

void signals_guard_file(const char *path)
{
    replace_guarded(NULL, path);
}

void signals_forget_file(const char *path)
{
    replace_guarded(path, NULL);
}
