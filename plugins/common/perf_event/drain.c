#include "perf_event/drain.h"

#include "perf_data/fields.h"
#include "perf_event/access.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/sysmacros.h>

enum {
    QUEUE_LIMIT = 64 << 20, /* samples stop there, and everything else at twice that */
    WAKE_BYTES = 256 << 10,
    PASS_MILLISECONDS = 50,
    LONG_QUEUE = QUEUE_LIMIT / 16,
    NICENESS = -20
};

/* A record is stamped before it is written, and a virtual CPU can be stopped in between. */
#define WRITE_DELAY (50 * PK_MILLISECOND)
#define LONG_COPYING (5 * PK_MILLISECOND)

static void add_note(pk_drain *drain, uint32_t type, uint64_t time, pk_held_file *file)
{
    pk_drain_note note = {{.type = type, .size = sizeof note}, time, file};
    pk_append(&drain->queue, &note, sizeof note);
}

static pk_held_file *hold_file(pk_drain *drain, struct perf_event_header *header)
{
    /* Some kernels leave this flag set after serving another profiler that asked for build ids. */
    header->misc &= ~PERF_RECORD_MISC_MMAP_BUILD_ID;

    pk_cursor body = pk_cursor_over(header + 1, header->size - sizeof *header, 0);
    pk_perf_mmap map = pk_perf_read_mmap(&body, *header);
    pk_mapped_file mapped = {.id = {makedev(map.major, map.minor), map.inode},
                             .generation = map.inode_generation,
                             .start = map.start,
                             .end = map.start + map.length,
                             .path = map.path,
                             .pid = map.pid,
                             .tid = map.tid};
    return pk_hold_file(&drain->files, &mapped);
}

static size_t queued(pk_drain *drain)
{
    pthread_mutex_lock(&drain->lock);
    size_t size = drain->queue.count;
    pthread_mutex_unlock(&drain->lock);
    return size;
}

/* Once begun, a pass takes every ring, so that no CPU is favoured. */
static void take_samples(pk_drain *drain, uint64_t began)
{
    pthread_mutex_lock(&drain->lock);
    PK_EACH (ring, &drain->samples)
        pk_ring_take(ring, drain->stack_size, &drain->queue);
    if (began > WRITE_DELAY)
        add_note(drain, PK_NOTE_WATERMARK, began - WRITE_DELAY, NULL);
    pthread_mutex_unlock(&drain->lock);
}

static void take_tracking(pk_drain *drain)
{
    uint64_t emptied_at = pk_now(CLOCK_MONOTONIC);
    drain->tracked.count = 0;
    PK_EACH (ring, &drain->tracking)
        pk_ring_take(ring, 0, &drain->tracked);
    pthread_mutex_lock(&drain->lock);
    PK_EACH (ring, &drain->quiet)
        pk_ring_take(ring, 0, &drain->tracked);
    pthread_mutex_unlock(&drain->lock);
    PK_EACH_TAKEN(header, &drain->tracked)
    {
        pk_held_file *file = header->type == PERF_RECORD_MMAP2 ? hold_file(drain, header) : NULL;
        /* A counter in the same collector may want to know of a new thread at once. */
        if (header->type == PERF_RECORD_FORK)
            drain->woken_at = 0;
        drain->has_new_file |= file && drain->recipes;
        pthread_mutex_lock(&drain->lock);
        if (file)
            add_note(drain, PK_NOTE_FILE, 0, file);
        pk_append(&drain->queue, header, header->size);
        pthread_mutex_unlock(&drain->lock);
        /* Copying one file after another can take longer than the rings of samples last. */
        if (file && pk_now(CLOCK_MONOTONIC) - emptied_at > LONG_COPYING &&
            queued(drain) < QUEUE_LIMIT) {
            take_samples(drain, 0);
            emptied_at = pk_now(CLOCK_MONOTONIC);
        }
    }
}

/* Thousands of busy threads leave the reader almost no CPU time, unless it is given priority. */
static void hurry_reader(pk_drain *drain, bool hurry)
{
    if (hurry == drain->hurries_reader)
        return;
    if (hurry)
        drain->reader_niceness = getpriority(PRIO_PROCESS, (id_t)drain->reader);
    setpriority(PRIO_PROCESS, (id_t)drain->reader, hurry ? NICENESS : drain->reader_niceness);
    drain->hurries_reader = hurry;
}

/* Whether a runtime's frames are read only when their sample arrives. */
static bool reads_afterwards(const pk_drain *drain)
{
    return drain->recipes && drain->recipes->count && !drain->recipes->is_followed;
}

/* How long records may wait. A new file may be a runtime, whose recipe is needed at once. */
static int patience_in_milliseconds(const pk_drain *drain)
{
    if (drain->has_new_file || (reads_afterwards(drain) && !drain->watches_samples))
        return 1;
    return drain->recipes && drain->recipes->attached ? PK_RUNTIME_DELAY_MILLISECONDS
                                                      : PASS_MILLISECONDS;
}

static void pass(pk_drain *drain)
{
    uint64_t began = pk_now(drain->clock);
    size_t size = queued(drain);
    if (size >= LONG_QUEUE)
        hurry_reader(drain, true);
    if (size < 2 * (size_t)QUEUE_LIMIT)
        take_tracking(drain);
    if (size < QUEUE_LIMIT)
        take_samples(drain, began);
    size_t after = queued(drain);
    bool is_due = reads_afterwards(drain)
                      ? after > size + sizeof(pk_drain_note)
                      : began - drain->woken_at >= patience_in_milliseconds(drain) * PK_MILLISECOND;
    if (is_due || after >= WAKE_BYTES ||
        began - drain->woken_at >= PASS_MILLISECONDS * PK_MILLISECOND) {
        drain->woken_at = began;
        drain->has_new_file = false;
        eventfd_write(drain->ready, 1);
    }
}

/* Where it is allowed, a busy target then cannot keep this thread from its rings. */
static void raise_priority(void)
{
    /* Under such a limit, a real-time thread that is busy for too long gets its process killed. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_RTTIME, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY ||
        sched_setscheduler(0, SCHED_RR, &(struct sched_param){.sched_priority = 1}) != 0)
        setpriority(PRIO_PROCESS, (id_t)gettid(), NICENESS);
}

static void *run(void *argument)
{
    pk_drain *drain = argument;
    pthread_setname_np(pthread_self(), "profkit-drain");
    raise_priority();
    drain->tid = gettid();

    PK_AUTO_VECTOR PK_VECTOR(struct pollfd) watched = {0};
    pk_push(&watched, (struct pollfd){drain->quit, POLLIN, 0});
    pk_push(&watched, (struct pollfd){drain->sampled, POLLIN, 0});
    PK_EACH (ring, &drain->samples)
        pk_push(&watched, (struct pollfd){ring->fd, POLLIN, 0});
    PK_EACH (ring, &drain->tracking)
        pk_push(&watched, (struct pollfd){ring->fd, POLLIN, 0});
    for (;;) {
        poll(watched.rows, watched.count,
             drain->quiet_trackers ? 1 : patience_in_milliseconds(drain));
        if (watched.rows[0].revents)
            return NULL;
        struct signalfd_siginfo signal;
        if (watched.rows[1].revents && read(drain->sampled, &signal, sizeof signal) < 0)
            continue;
        pass(drain);
    }
}

pk_error *pk_drain_start(pk_drain *drain)
{
    drain->started = true;
    drain->reader = gettid();
    /* A reader that waits for a CPU must not hold the drain up. */
    pthread_mutexattr_t kind;
    pthread_mutexattr_init(&kind);
    pthread_mutexattr_setprotocol(&kind, PTHREAD_PRIO_INHERIT);
    pthread_mutex_init(&drain->lock, &kind);
    pthread_mutexattr_destroy(&kind);
    drain->ready = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    drain->quit = eventfd(0, EFD_CLOEXEC);
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGIO);
    drain->sampled = drain->recipes ? signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK) : -1;
    if (drain->ready < 0 || drain->quit < 0)
        return pk_explain_failure(errno, "cannot make an eventfd");

    /* Signals are for the host's thread. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int refusal = pthread_create(&drain->thread, NULL, run, drain);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    drain->running = !refusal;
    return refusal ? pk_fail_errno(refusal, "cannot start a thread (see `ulimit -u`)") : NULL;
}

/* A ring's watermark is fixed when it is made, but a signal for each sample can be asked for later.
 */
void pk_drain_watch(pk_drain *drain, int event)
{
    struct f_owner_ex owner = {F_OWNER_TID, drain->tid};
    if (owner.pid && fcntl(event, F_SETOWN_EX, &owner) == 0)
        drain->watches_samples = fcntl(event, F_SETFL, O_ASYNC) == 0;
}

void pk_drain_take(pk_drain *drain, pk_bytes *records)
{
    eventfd_t wakings;
    eventfd_read(drain->ready, &wakings);
    pk_bytes empty = {records->rows, 0, records->capacity};
    pthread_mutex_lock(&drain->lock);
    *records = drain->queue;
    drain->queue = empty;
    pthread_mutex_unlock(&drain->lock);
}

static void join(pk_drain *drain)
{
    if (!drain->running)
        return;
    eventfd_write(drain->quit, 1);
    pthread_join(drain->thread, NULL);
    drain->running = false;
    hurry_reader(drain, false); /* or the next command that it launches would inherit that */
}

void pk_drain_end(pk_drain *drain)
{
    join(drain);
    take_tracking(drain);
    take_samples(drain, 0);
}

void pk_drain_clear(pk_drain *drain)
{
    join(drain);
    if (drain->started) {
        pk_close_at_exit_(&drain->ready);
        pk_close_at_exit_(&drain->quit);
        pk_close_at_exit_(&drain->sampled);
        pthread_mutex_destroy(&drain->lock);
    }
    pk_rings_clear(&drain->samples);
    pk_rings_clear(&drain->tracking);
    pk_rings_clear(&drain->quiet);
    pk_held_files_clear(&drain->files);
    pk_vector_clear(&drain->tracked);
    pk_vector_clear(&drain->queue);
}
