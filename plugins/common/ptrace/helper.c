#include "ptrace/helper.h"

#include "base/text.h"
#include "sampler/memory.h"

#include <errno.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#define YAMA_SCOPE "/proc/sys/kernel/yama/ptrace_scope"
#define SKIP UINT32_MAX /* the kind of a message that stands for the rest of the ring */

enum {
    DEFAULT_RING_SIZE = 128 << 20,
    SMALLEST_RING = 1 << 20,

    WAKING_SIZE = 256 << 10,
    NO_ORDER = -1
};

struct pk_channel {
    _Atomic int order;
    _Atomic uint64_t order_time;
    _Atomic int obeyed;
    _Atomic int refusal; /* an errno value */
    _Atomic int32_t refused_tid;
    _Atomic bool lingers; /* it outlives the run, to see a system call to its end */
    _Atomic uint64_t written;
    _Atomic uint64_t taken;
    _Atomic uint64_t
        origin; /* the count at the start of the ring; it moves only while that is empty */
    uint64_t announced;
    _Alignas(pk_message) uint8_t ring[];
};

/* Each message begins at a multiple of this, so a header always fits before the ring's end. */
static uint64_t footprint(uint32_t size)
{
    return (sizeof(pk_message) + size + 63) & ~UINT64_C(63);
}

static uint64_t offset_of(const pk_helper *helper, uint64_t count)
{
    return (count - helper->channel->origin) % helper->ring_size;
}

/* ---- The helper's side ---- */

enum pk_order pk_helper_current_order(pk_helper *helper)
{
    bool is_orphan = getpid() != helper->host && getppid() != helper->host;
    return is_orphan ? PK_ORDER_END : (enum pk_order)helper->channel->order;
}

uint64_t pk_helper_order_time(const pk_helper *helper)
{
    return helper->channel->order_time;
}

void pk_helper_wake_host(pk_helper *helper)
{
    helper->channel->announced = helper->channel->written;
    eventfd_write(helper->ready, 1);
}

void pk_helper_has_obeyed(pk_helper *helper, enum pk_order order)
{
    if (atomic_exchange(&helper->channel->obeyed, (int)order) != (int)order)
        pk_helper_wake_host(helper);
}

/* False if there is no room. Otherwise says how much must be skipped first. */
static bool find_room(const pk_helper *helper, uint32_t size, bool is_snapshot, uint64_t *skip)
{
    uint64_t written = helper->channel->written, used = written - helper->channel->taken;
    /* So most of its pages are touched only if the host lags. */
    if (!used)
        helper->channel->origin = written;
    uint64_t left = helper->ring_size - offset_of(helper, written);
    uint64_t needed = footprint(size) + (is_snapshot ? helper->ring_size / 64 : 0);
    *skip = footprint(size) > left ? left : 0;
    return used + *skip + needed <= helper->ring_size;
}

bool pk_helper_send(pk_helper *helper, pk_message message, const void *bytes, bool is_snapshot)
{
    struct pk_channel *channel = helper->channel;
    uint64_t skip;
    if (!find_room(helper, message.size, is_snapshot, &skip))
        return false;
    if (skip)
        *(pk_message *)(channel->ring + helper->ring_size - skip) = (pk_message){.kind = SKIP};
    pk_message *place = (void *)(channel->ring + offset_of(helper, channel->written + skip));
    *place = message;
    if (message.size)
        memcpy(place + 1, bytes, message.size);
    channel->written += skip + footprint(message.size);
    if (channel->written - channel->announced >= WAKING_SIZE)
        pk_helper_wake_host(helper);
    return true;
}

static void nap(pk_helper *helper, uint64_t deadline)
{
    if (helper->tracer.tracees.count) {
        pk_tracer_wait(&helper->tracer, deadline);
        return;
    }
    struct timespec until = {(time_t)(deadline / PK_SECOND), (long)(deadline % PK_SECOND)};
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
}

void pk_helper_await_room(pk_helper *helper, uint32_t size)
{
    uint64_t skip;
    while (!find_room(helper, size, true, &skip) &&
           helper->channel->written != helper->channel->taken &&
           pk_helper_current_order(helper) != PK_ORDER_END) {
        pk_helper_wake_host(helper);
        nap(helper, pk_now(CLOCK_MONOTONIC) + PK_MILLISECOND);
    }
}

void pk_helper_sleep(pk_helper *helper, uint64_t deadline)
{
    while (pk_now(CLOCK_MONOTONIC) < deadline &&
           (int)pk_helper_current_order(helper) == helper->channel->obeyed)
        nap(helper, deadline);
}

/* It stops no thread: reading another's memory takes the same right as tracing it. */
static int check_right(const pk_task *task)
{
    char byte;
    errno = 0;
    pk_read_memory(task->tid, 0, &byte, 1);
    if (errno != EFAULT && errno != ESRCH)
        return errno;
    return ptrace(PTRACE_SEIZE, 0, NULL, NULL) != 0 && errno != ESRCH ? errno : 0;
}

static void *live(void *argument)
{
    pk_helper *helper = argument;
    struct pk_channel *channel = helper->channel;
    prctl(PR_SET_NAME, "profkit-tracer");
    pk_tasks tasks = {0};
    pk_list_tasks(helper->target, &tasks);
    int refusal = 0;
    for (uint32_t i = 0; i < tasks.count && !refusal; i++)
        if ((refusal = check_right(&tasks.rows[i])))
            channel->refused_tid = tasks.rows[i].tid;
    pk_vector_clear(&tasks);
    if (refusal || (refusal = pk_tracer_begin(&helper->tracer))) {
        channel->refusal = refusal;
        pk_helper_has_obeyed(helper, PK_ORDER_END);
        return NULL;
    }
    if (getpid() == helper->host && helper->target->flags & PK_TARGET_LAUNCHED)
        helper->tracer.own_child = *PK_ROW(int32_t, helper->target->pids, 0);
    helper->run(helper);
    bool is_process = getpid() != helper->host;
    channel->lingers = is_process && helper->tracer.tracees.count;
    pk_helper_has_obeyed(helper, PK_ORDER_END);
    pk_tracer_end(&helper->tracer, is_process);
    return NULL;
}

/* A descriptor that it kept would keep a pipe from ending, or a held command from running. */
static _Noreturn void live_as_process(pk_helper *helper)
{
    setsid();
    pk_ids descriptors = {0};
    pk_list_ids(&descriptors, "/proc/self/fd");
    PK_EACH (fd, &descriptors)
        if (*fd != helper->ready)
            close(*fd);
    live(helper);
    _exit(0);
}

/* ---- The host's side ---- */

static pk_error *take_messages(pk_helper *helper)
{
    struct pk_channel *channel = helper->channel;
    eventfd_t ignored;
    eventfd_read(helper->ready, &ignored);
    for (uint64_t end = channel->written; channel->taken < end;) {
        uint64_t offset = offset_of(helper, channel->taken);
        const pk_message *message = (const void *)(channel->ring + offset);
        bool is_skip = message->kind == SKIP;
        pk_error *error = is_skip ? NULL
                                  : helper->take(helper->context, message,
                                                 (pk_array){message + 1, message->size, 1});
        channel->taken += is_skip ? helper->ring_size - offset : footprint(message->size);
        if (error)
            return error;
    }
    return NULL;
}

static bool has_died(const pk_helper *helper)
{
    siginfo_t event = {0};
    return helper->process &&
           (waitid(P_PID, (id_t)helper->process, &event, WEXITED | WNOHANG | WNOWAIT) != 0 ||
            event.si_pid);
}

pk_error *pk_helper_receive(pk_helper *helper)
{
    pk_error *error = take_messages(helper);
    if (!error && has_died(helper) && helper->channel->obeyed != PK_ORDER_END)
        return pk_fail("profkit's tracer, process %d, was killed", helper->process);
    return error;
}

static bool has_obeyed(const pk_helper *helper)
{
    int obeyed = helper->channel->obeyed;
    return obeyed == helper->channel->order || obeyed == PK_ORDER_END;
}

/* The signal is repeated, since it may come just before the helper begins to wait. */
static void urge(const pk_helper *helper)
{
    if (helper->channel->obeyed != NO_ORDER && helper->process)
        kill(helper->process, PK_TRACER_SIGNAL);
    else if (helper->channel->obeyed != NO_ORDER)
        pthread_kill(helper->thread, PK_TRACER_SIGNAL);
    poll(&(struct pollfd){.fd = helper->ready, .events = POLLIN}, 1, 2);
}

pk_error *pk_helper_order(pk_helper *helper, enum pk_order order)
{
    helper->channel->order_time = pk_now(helper->target->clock);
    helper->channel->order = (int)order;
    pk_error *error = NULL;
    for (bool is_done = false; !is_done && !error;) {
        if (!(is_done = has_obeyed(helper)))
            urge(helper);
        error = pk_helper_receive(helper);
    }
    return error;
}

static void await_obedience(const pk_helper *helper)
{
    eventfd_t ignored;
    while (!has_obeyed(helper) && !has_died(helper)) {
        urge(helper);
        eventfd_read(helper->ready, &ignored);
    }
}

static void dismiss(pk_helper *helper)
{
    helper->channel->order = PK_ORDER_END;
    await_obedience(helper);
    if (!helper->process)
        pthread_join(helper->thread, NULL);
    else
        waitpid(helper->process, NULL, helper->channel->lingers ? WNOHANG : 0);
}

static void release_channel(pk_helper *helper)
{
    munmap(PK_TAKE(helper->channel), sizeof(struct pk_channel) + helper->ring_size);
    close(helper->ready);
}

void pk_helper_end(pk_helper *helper)
{
    if (!helper->channel)
        return;
    dismiss(helper);
    release_channel(helper);
}

/* Returns 0, or the errno value with which it was refused. */
static int spawn(pk_helper *helper, bool as_thread)
{
    *helper->channel = (struct pk_channel){.order = PK_ORDER_PAUSE, .obeyed = NO_ORDER};
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int refusal = 0;
    helper->process = 0;
    if (as_thread)
        refusal = pthread_create(&helper->thread, NULL, live, helper);
    else if ((helper->process = fork()) == 0)
        live_as_process(helper);
    else if (helper->process < 0)
        refusal = errno;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (refusal)
        return refusal;
    await_obedience(helper);
    if ((refusal = helper->channel->obeyed == NO_ORDER ? ENOSYS : helper->channel->refusal))
        dismiss(helper);
    return refusal;
}

static pk_error *explain(int refusal, int32_t tid)
{
    static const char *const scopes[] = {
        "Yama's ptrace_scope is 1, which allows that only to its ancestors; start it with profkit, "
        "or set the sysctl kernel.yama.ptrace_scope to 0",
        "Yama's ptrace_scope is 2, which forbids that to ordinary users; lower the sysctl "
        "kernel.yama.ptrace_scope"};
    static const char capability[] =
        "or run profkit with CAP_SYS_PTRACE (as root, or in Docker with --cap-add SYS_PTRACE)";
    if (!tid && refusal != ENOSYS)
        return pk_fail_errno(refusal, "cannot start a tracer");
    int32_t pid = pk_process_of(tid);
    int64_t scope = pk_read_number(YAMA_SCOPE, 0);
    PK_AUTO_FREE char *maps = pk_read_text("/proc/%d/maps", tid);
    if (tid && !maps)
        return pk_fail("may not trace process %d, which belongs to another user or is not "
                       "dumpable; be its user, %s",
                       pid, capability);
    if (tid && scope > 2)
        return pk_fail("may not trace process %d: Yama's ptrace_scope is 3, which forbids that to "
                       "everyone until the machine starts again",
                       pid);
    if (tid && scope > 0 && check_right(&(pk_task){.tid = getpid()}) == 0)
        return pk_fail("may not trace process %d: %s, %s", pid, scopes[scope - 1], capability);
    return pk_fail("ptrace or process_vm_readv is forbidden here, by a seccomp filter or a "
                   "security module; allow both, %s",
                   capability);
}

pk_error *pk_helper_start(pk_helper *helper)
{
    uint64_t wanted = helper->ring_size ?: DEFAULT_RING_SIZE;
    helper->ring_size = PK_MAX(wanted - wanted % SMALLEST_RING, SMALLEST_RING);
    helper->host = getpid();
    if ((helper->ready = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) < 0)
        return pk_fail_errno(errno, "cannot start a tracer");
    void *memory = mmap(NULL, sizeof(struct pk_channel) + helper->ring_size, PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) {
        pk_error *error = pk_fail_errno(errno, "cannot map %s for samples; lower --ring-size",
                                        pk_byte_size(helper->ring_size).text);
        close(helper->ready);
        return error;
    }
    helper->channel = memory;
    int refusal = spawn(helper, false);
    if (refusal == EPERM && pk_read_number(YAMA_SCOPE, 0) == 1)
        refusal = spawn(helper, true);
    if (!refusal)
        return NULL;
    pk_error *error = explain(refusal, helper->channel->refused_tid);
    release_channel(helper);
    return error;
}
