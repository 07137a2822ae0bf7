#include "perf_event/attachment.h"

#include "perf_data/fields.h"
#include "perf_event/access.h"
#include "perf_event/threads.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

enum {
    FEW_RETRIES = 16,
    MANY_RETRIES = 200,
    LATE_ROUNDS = 4,
    WAIT_LIMIT = 4,
    GROUP_ATTEMPTS = 200,
    SPARE_DESCRIPTORS = 64 /* for rings, modules and outputs */
};

#define RETRY_TIME_LIMIT (2 * PK_SECOND)

/*
 * The state of the repeated scans for a target's threads. A process that is still growing its pool
 * is worth waiting for, so `rounds` and `waits` restart whenever the thread count reaches a new
 * peak.
 */
typedef struct search {
    PK_VECTOR(pk_attached_thread) found; /* by the last scan, for the first time */
    uint32_t thread_count;
    uint32_t peak;
    uint32_t rounds;
    uint32_t waits;
} search;

/* A site, as a handle that is not open yet and as perf_event_open wants it. */
typedef struct site {
    pk_handle handle;
    int cgroup;       /* an open folder, or -1 */
    bool system_only; /* the site is for those requests */
} site;

pk_error *pk_target_cpus(const pk_target *target, bool all, pk_ids *cpus)
{
    PK_AUTO_FREE char *list = pk_read_text("/sys/devices/system/cpu/online");
    if (!list)
        return pk_explain_failure(errno, "cannot read /sys/devices/system/cpu/online");
    if (all || !target->cpus.count)
        return pk_parse_cpus(list, cpus);

    PK_AUTO_VECTOR pk_ids online = {0};
    pk_error *error = pk_parse_cpus(list, &online);
    if (error)
        return error;
    PK_EACH_ROW (int32_t, cpu, target->cpus) {
        if (!pk_ids_contain(&online, *cpu))
            return pk_fail_usage(NULL, "CPU %d is not online; these are: %s", *cpu, list);
        if (!pk_ids_contain(cpus, *cpu))
            pk_push(cpus, *cpu);
    }
    return NULL;
}

void pk_request_event(pk_attachment *attachment, const pk_events *events, uint32_t index,
                      const pk_encoding *encoding, const struct perf_event_attr *attr)
{
    const pk_event_spec *event = &events->list.rows[index];
    uint32_t group = encoding->core_type * events->list.count + event->group;
    pk_push(&attachment->requests, (pk_request){.attr = *attr,
                                                .name = event->name,
                                                .cpus = &encoding->cpus,
                                                .event = index,
                                                .group = group,
                                                .system_only = event->system_only});
}

void pk_request_helper(pk_attachment *attachment, const char *name,
                       const struct perf_event_attr *attr)
{
    pk_push(&attachment->requests,
            (pk_request){.attr = *attr, .name = name, .event = PK_NONE, .group = PK_NONE});
}

static void close_handles_from(pk_attachment *attachment, uint32_t first)
{
    while (attachment->handles.count > first)
        close(attachment->handles.rows[--attachment->handles.count].fd);
}

static bool belongs_at(const pk_request *request, const site *at)
{
    bool anywhere = !request->cpus || !request->cpus->count || at->handle.cpu < 0;
    return request->system_only == at->system_only &&
           (anywhere || pk_ids_contain(request->cpus, at->handle.cpu));
}

/* The first handle since `first` that is in the request's group, or else the next to be added. */
static uint32_t find_leader(const pk_attachment *attachment, uint32_t first,
                            const pk_request *request)
{
    for (uint32_t i = first; request->group != PK_NONE && i < attachment->handles.count; i++)
        if (pk_handle_request(attachment, &attachment->handles.rows[i])->group == request->group)
            return i;
    return attachment->handles.count;
}

static bool is_at_step(const pk_attachment *attachment, const pk_request *request)
{
    return !request->step || request->step == attachment->step;
}

static int open_request(const pk_attachment *attachment, const pk_request *request, const site *at,
                        int leader)
{
    struct perf_event_attr attr = request->attr;
    attr.inherit &= at->handle.tid >= 0;
    if (leader < 0) {
        attr.disabled = !attachment->always_on && !request->always_on;
        attr.enable_on_exec =
            attachment->waits_for_exec && !request->system_only && is_at_step(attachment, request);
    }
    int fd = at->cgroup >= 0 ? pk_perf_event_open(&attr, at->cgroup, at->handle.cpu, leader,
                                                  PERF_FLAG_PID_CGROUP)
                             : pk_perf_event_open(&attr, at->handle.tid, at->handle.cpu, leader, 0);
    /* At once, since a thread that begins inherits only the program that is there by then. */
    if (fd < 0 || !request->program || ioctl(fd, PERF_EVENT_IOC_SET_BPF, request->program) == 0)
        return fd;
    int number = errno;
    close(fd);
    errno = number;
    return -1;
}

static pk_error *explain(int number, const pk_request *request, const site *at, bool in_group)
{
    pk_error *cause;
    if (at->cgroup >= 0 && (number == EBADF || number == ENOENT))
        cause = pk_fail("the folder is no cgroup with the perf_event controller; use one in the "
                        "cgroup2 tree, or else under /sys/fs/cgroup/perf_event");
    else if (in_group && number == EINVAL)
        cause = pk_fail("its group has more events than the PMU can count at once, or events of "
                        "two PMUs; split the group");
    else
        cause = pk_explain_refusal(number, &request->attr, at->handle.tid);
    return request->event == PK_NONE ? cause : pk_error_wrap(cause, "event %s", request->name);
}

/* The kernel refuses to read a group of which some thread has inherited only a part. */
static bool has_torn_group(const pk_attachment *attachment, uint32_t first)
{
    size_t room = PK_GROUP_VALUES + attachment->requests.count;
    PK_AUTO_FREE uint64_t *words = pk_allocate(room, sizeof *words);
    for (uint32_t i = first; i < attachment->handles.count; i++) {
        const pk_handle *handle = &attachment->handles.rows[i];
        if (handle->leader != i && read(handle->fd, words, room * sizeof *words) < 0 &&
            errno == ECHILD)
            return true;
    }
    return false;
}

/* A thread that has ended is no error. `may_have_raced` is set if another try could do better. */
static pk_error *try_site(pk_attachment *attachment, const site *at, bool *may_have_raced)
{
    uint32_t first = attachment->handles.count;
    PK_EACH (request, &attachment->requests) {
        if (!belongs_at(request, at))
            continue;
        pk_handle handle = at->handle;
        handle.request = (uint32_t)(request - attachment->requests.rows);
        handle.leader = find_leader(attachment, first, request);
        bool member = handle.leader < attachment->handles.count;
        handle.fd = open_request(attachment, request, at,
                                 member ? attachment->handles.rows[handle.leader].fd : -1);
        if (handle.fd < 0 && errno == ESRCH) {
            close_handles_from(attachment, first);
            return NULL;
        }
        if (handle.fd < 0) {
            *may_have_raced = member && (errno == EINVAL || errno == ENODEV);
            return explain(errno, request, at, member);
        }
        pk_push(&attachment->handles, handle);
    }
    *may_have_raced = has_torn_group(attachment, first);
    return NULL;
}

/*
 * A group is opened one event at a time. A thread that begins in between inherits only a part, and
 * the kernel may swap its events with its parent's, so that the rest cannot join their leader.
 */
static pk_error *open_site(pk_attachment *attachment, const site *at)
{
    uint32_t first = attachment->handles.count;
    bool is_running = at->handle.tid >= 0 && !(attachment->target->flags & PK_TARGET_LAUNCHED);
    for (int attempt = 1;; attempt++) {
        bool may_have_raced = false;
        pk_error *error = try_site(attachment, at, &may_have_raced);
        if (!may_have_raced || !is_running || attempt == GROUP_ATTEMPTS)
            return error;
        pk_error_destroy(error);
        close_handles_from(attachment, first);
    }
}

static pk_error *open_on_cpus(pk_attachment *attachment, site at, const pk_ids *cpus)
{
    pk_error *error = NULL;
    for (uint32_t i = 0; !error && i < cpus->count; i++) {
        at.handle.cpu = cpus->rows[i];
        error = open_site(attachment, &at);
    }
    return error;
}

static void add_if_new(pk_attachment *attachment, int32_t pid, int32_t tid, search *state)
{
    bool added;
    pk_attached_thread *thread = pk_table_put(&attachment->threads, &tid, &added);
    thread->pid = pid;
    state->thread_count++;
    if (added)
        pk_push(&state->found, *thread);
}

static void scan_process(pk_attachment *attachment, int32_t id, search *state)
{
    int32_t pid = pk_process_of(id);
    PK_AUTO_VECTOR pk_ids tids = {0};
    /* If /proc hides the process, opening its events tells why. */
    if (!pk_list_ids(&tids, "/proc/%d/task", pid))
        pk_push(&tids, id);
    PK_EACH (tid, &tids)
        add_if_new(attachment, pid, *tid, state);
}

/* Finds the target's threads that have not been seen before, and says whether there are any. */
static bool scan(pk_attachment *attachment, search *state)
{
    const pk_target *target = attachment->target;
    state->found.count = state->thread_count = 0;
    PK_EACH_ROW (int32_t, pid, target->pids) {
        if (target->flags & PK_TARGET_LAUNCHED)
            add_if_new(attachment, *pid, *pid, state);
        else
            scan_process(attachment, *pid, state);
    }
    PK_EACH_ROW (int32_t, tid, target->tids) {
        if (attachment->whole_processes)
            scan_process(attachment, *tid, state);
        else
            add_if_new(attachment, pk_process_of(*tid), *tid, state);
    }
    if (state->thread_count > state->peak) {
        state->peak = state->thread_count;
        state->rounds = state->waits = 0;
    }
    return state->found.count > 0;
}

static pk_error *check_descriptors(const pk_attachment *attachment, uint32_t threads, uint32_t cpus)
{
    if (threads < 2)
        return NULL;
    uint64_t limit = pk_raise_limit(RLIMIT_NOFILE);
    PK_AUTO_VECTOR pk_ids open_now = {0};
    pk_list_ids(&open_now, "/proc/self/fd");
    uint64_t per_thread =
        (uint64_t)cpus * (attachment->requests.count + attachment->later_requests);
    uint64_t needed = threads * per_thread + open_now.count + SPARE_DESCRIPTORS;
    if (needed <= limit)
        return NULL;
    return pk_fail("%u threads need about %llu open files, one for each event, thread and CPU, "
                   "but the hard limit is %llu; raise it with `ulimit -n`, or choose fewer",
                   threads, (unsigned long long)needed, (unsigned long long)limit);
}

/* The newest come first: they are the likeliest to start another. */
static pk_error *open_found(pk_attachment *attachment, const search *state, const pk_ids *cpus)
{
    pk_error *error = NULL;
    for (uint32_t i = state->found.count; !error && i-- > 0;) {
        const pk_attached_thread *thread = &state->found.rows[i];
        site at = {{.pid = thread->pid, .tid = thread->key}, .cgroup = -1};
        error = open_on_cpus(attachment, at, cpus);
    }
    return error;
}

static bool has_late_threads(pk_attachment *attachment, search *state)
{
    if (scan(attachment, state))
        return true;
    const pk_target *target = attachment->target;
    bool can_grow = attachment->whole_processes || !target->tids.count;
    if (!can_grow || target->flags & PK_TARGET_LAUNCHED || ++state->waits > WAIT_LIMIT)
        return false;
    PK_AUTO_VECTOR pk_ids tids = {0};
    PK_EACH (thread, &attachment->threads)
        pk_push(&tids, thread->key);
    pk_await_clones(&tids);
    return scan(attachment, state);
}

/*
 * A thread that begins while its process is being attached may or may not have inherited the
 * events, and the kernel does not tell which. So if there is one, everything is closed and opened
 * again.
 */
static pk_error *open_threads(pk_attachment *attachment, const pk_ids *cpus)
{
    uint64_t deadline = pk_now(CLOCK_MONOTONIC) + RETRY_TIME_LIMIT;
    uint32_t retries = attachment->may_repeat ? FEW_RETRIES : MANY_RETRIES;
    PK_AUTO_VECTOR search state = {0};
    scan(attachment, &state);
    pk_error *error = check_descriptors(attachment, state.found.count, cpus->count);
    for (;;) {
        if (error || (error = open_found(attachment, &state, cpus)) ||
            !has_late_threads(attachment, &state))
            return error;
        if (++state.rounds > retries || pk_now(CLOCK_MONOTONIC) > deadline)
            break;
        close_handles_from(attachment, 0);
        pk_table_clear(&attachment->threads);
        scan(attachment, &state);
    }
    attachment->raced = true;
    for (int round = 0; attachment->may_repeat && round < LATE_ROUNDS; round++)
        if ((error = open_found(attachment, &state, cpus)) || !scan(attachment, &state))
            break;
    return error;
}

static pk_error *open_target(pk_attachment *attachment, const pk_ids *cpus)
{
    const pk_target *target = attachment->target;
    if (pk_target_is_threads(target)) {
        int32_t any = -1;
        const pk_ids any_cpu = {&any, 1, 1};
        return open_threads(attachment, attachment->per_cpu ? cpus : &any_cpu);
    }
    PK_AUTO_CLOSE int cgroup = -1;
    if (target->cgroup && (cgroup = open(target->cgroup, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
        return pk_fail_errno(errno, "cannot open the cgroup %s", target->cgroup);
    return open_on_cpus(attachment, (site){{.pid = -1, .tid = -1}, .cgroup = cgroup}, cpus);
}

pk_error *pk_attachment_open(pk_attachment *attachment)
{
    const pk_target *target = attachment->target;
    pk_raise_limit(RLIMIT_NOFILE);
    attachment->waits_for_exec = pk_target_is_threads(target) && !attachment->always_on &&
                                 target->flags & PK_TARGET_LAUNCHED &&
                                 !(target->flags & PK_TARGET_PAUSED);
    attachment->per_cpu |= target->cpus.count > 0;

    PK_AUTO_VECTOR pk_ids cpus = {0};
    PK_AUTO_VECTOR pk_ids online = {0};
    pk_error *error;
    if ((error = pk_target_cpus(target, attachment->whole_processes, &cpus)) ||
        (error = pk_target_cpus(target, true, &online)) || (error = open_target(attachment, &cpus)))
        return error;
    site machine = {{.pid = -1, .tid = -1}, .cgroup = -1, .system_only = true};
    return attachment->threads_only ? NULL : open_on_cpus(attachment, machine, &online);
}

static pk_error *switch_one(const pk_attachment *attachment, const pk_handle *handle, bool on)
{
    if (ioctl(handle->fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0) == 0)
        return NULL;
    return pk_fail_errno(errno, "cannot %s event %s", on ? "start" : "stop",
                         pk_handle_request(attachment, handle)->name);
}

/*
 * A thread that begins during one pass can inherit the old state after its parent has been passed,
 * so there are two. The order keeps a site's last handle, the CPU timer, within the others' time.
 */
static pk_error *switch_all(const pk_attachment *attachment, bool on)
{
    uint32_t count = attachment->handles.count;
    for (uint32_t turn = 0; turn < 2 * count; turn++) {
        uint32_t index = on ? turn % count : count - 1 - turn % count;
        const pk_handle *handle = &attachment->handles.rows[index];
        const pk_request *request = pk_handle_request(attachment, handle);
        if (handle->leader != index || request->always_on || !is_at_step(attachment, request) ||
            (on && attachment->waits_for_exec && !request->system_only))
            continue;
        pk_error *error = switch_one(attachment, handle, on);
        if (error)
            return error;
    }
    return NULL;
}

pk_error *pk_attachment_enable(pk_attachment *attachment)
{
    pk_error *error = switch_all(attachment, true);
    attachment->waits_for_exec = false;
    return error;
}

pk_error *pk_attachment_disable(pk_attachment *attachment)
{
    return switch_all(attachment, false);
}

/* Site by site, so that each is without a rate, or has two, only for a moment. */
pk_error *pk_attachment_change_step(pk_attachment *attachment, uint32_t step)
{
    uint32_t before = attachment->step, count = attachment->handles.count;
    attachment->step = step;
    pk_error *error = NULL;
    for (uint32_t turn = 0; turn < 2 * count && !error; turn++) {
        const pk_handle *handle = &attachment->handles.rows[turn % count];
        uint32_t own = pk_handle_request(attachment, handle)->step;
        if (handle->leader == turn % count && (own == before || own == step))
            error = switch_one(attachment, handle, own == step);
    }
    return error;
}

void pk_attachment_pids(const pk_attachment *attachment, pk_ids *pids)
{
    PK_EACH (thread, &attachment->threads)
        if (!pk_ids_contain(pids, thread->pid))
            pk_push(pids, thread->pid);
}

uint64_t pk_handle_id(const pk_handle *handle)
{
    uint64_t id = 0;
    ioctl(handle->fd, PERF_EVENT_IOC_ID, &id);
    return id;
}

pk_handle_totals pk_handle_read(const pk_attachment *attachment, const pk_handle *handle)
{
    enum {
        WORDS_OF_MEMBER = 3 /* its count, id and losses */
    };
    uint64_t format = pk_handle_request(attachment, handle)->attr.read_format;
    bool is_group = format & PERF_FORMAT_GROUP;
    size_t room = PK_GROUP_VALUES + WORDS_OF_MEMBER * (size_t)attachment->requests.count;
    PK_AUTO_FREE uint64_t *words = pk_allocate(room, sizeof *words);
    if (read(handle->fd, words, room * sizeof *words) <= 0)
        return (pk_handle_totals){0};
    /* A group begins with its size, and has the leader's count after the times. */
    const uint64_t *next = words + 1;
    pk_handle_totals totals = {0};
    totals.enabled = format & PERF_FORMAT_TOTAL_TIME_ENABLED ? *next++ : 0;
    totals.running = format & PERF_FORMAT_TOTAL_TIME_RUNNING ? *next++ : 0;
    totals.count = is_group ? *next++ : words[0];
    next += (format & PERF_FORMAT_ID) != 0;
    totals.lost = format & PK_PERF_FORMAT_LOST ? *next : 0;
    return totals;
}

void pk_attachment_clear(pk_attachment *attachment)
{
    close_handles_from(attachment, 0);
    pk_vector_clear(&attachment->handles);
    pk_vector_clear(&attachment->requests);
    pk_table_clear(&attachment->threads);
}
