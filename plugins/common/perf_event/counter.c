#include "perf_event/counter.h"

#include "base/text.h"
#include "perf_event/access.h"
#include "perf_event/multiplexing.h"
#include "perf_event/plan.h"
#include "perf_event/thread_counters.h"
#include "perf_event/thread_tracker.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>

/* How the threads that begin during the run get counts of their own. */
enum new_thread_mode {
    NOT_SEPARATE,
    BY_EXIT_COUNTS, /* they inherit counters, and report their own share on exit */
    BY_OWN_COUNTERS /* see thread_counters.h */
};

struct pk_counter {
    const pk_host *host;
    pk_counting counting;
    pk_target target;
    pk_aggregation aggregation;
    pk_attachment counters;
    uint64_t attached_at;

    enum new_thread_mode new_thread_mode;
    pk_thread_tracker tracked;
    pk_thread_counters new_threads;
    pk_count_sums ended; /* what threads that have ended counted */
    PK_VECTOR(pk_reading)
    exited_share; /* for each handle, the exit counts that its reading includes */

    int ready;
    int timer;
    bool on;
    uint64_t elapsed; /* before the last start; pauses take no time */
    uint64_t started_at;
    pk_count_sums before_interval;
    uint64_t interval_began;
};

/* ---- Adding up ---- */

static void handle_task_event(pk_counter *self, const pk_task_event *task)
{
    /* A fork can be reported twice, and must not leave the thread with two sets of counters. */
    pk_thread_counters_remove(&self->new_threads, task->tid, &self->ended);
    bool attached =
        task->time < self->attached_at && pk_table_find(&self->counters.threads, &task->tid);
    if (task->is_fork && !attached)
        pk_thread_counters_add(&self->new_threads, task->tid, self->on);
}

static void follow_threads(pk_counter *self)
{
    pk_thread_tracker *tracked = &self->tracked;
    pk_thread_tracker_read(tracked);
    pk_aggregate(&self->aggregation, &self->counters, &tracked->exit_counts, &self->ended);
    PK_EACH (exit_count, &tracked->exit_counts)
        pk_reading_add(&self->exited_share.rows[exit_count->handle], exit_count->reading);
    if (self->new_thread_mode == BY_OWN_COUNTERS)
        PK_EACH (task, &tracked->task_events)
            handle_task_event(self, task);
}

static pk_error *sum_counts(pk_counter *self, pk_count_sums *sums)
{
    PK_AUTO_VECTOR pk_thread_readings entries = {0};
    pk_error *error = pk_read_counters(&self->counters, &entries);
    if (error)
        return error;
    follow_threads(self);
    PK_EACH (entry, &entries)
        entry->reading = pk_reading_since(entry->reading, self->exited_share.rows[entry->handle]);
    pk_aggregate(&self->aggregation, &self->counters, &entries, sums);
    pk_thread_counters_sum(&self->new_threads, sums);
    PK_EACH (row, &self->ended)
        pk_reading_add(&pk_table_put(sums, &row->key, NULL)->sum, row->sum);
    return NULL;
}

/* ---- Emitting ---- */

static uint64_t elapsed(const pk_counter *self)
{
    return self->elapsed + (self->on ? pk_now(CLOCK_MONOTONIC) - self->started_at : 0);
}

/* With `since`, it emits an interval. */
static pk_error *emit_counts(pk_counter *self, const pk_count_sums *sums, pk_count_sums *since,
                             uint64_t end)
{
    PK_EACH (row, sums) {
        pk_reading reading = row->sum;
        if (since) {
            pk_count_sum *before = pk_table_put(since, &row->key, NULL);
            reading = pk_reading_since(reading, before->sum);
            pk_reading_add(&before->sum, reading);
        }
        pk_count_record count = pk_count_of(row->key, reading);
        count.header.flags = since ? PK_COUNT_INTERVAL : 0;
        count.begin = since ? self->interval_began : 0;
        count.end = end;
        count.comm =
            pk_thread_tracker_name(&self->tracked, row->key.tid >= 0 ? row->key.tid : row->key.pid);
        pk_error *error = pk_emit(self->host, &count.header);
        if (error)
            return error;
    }
    if (since)
        self->interval_began = end;
    return NULL;
}

/* Whether a new thread has not exited yet, so that its counts are still in an ancestor's row. */
static bool is_merged(const pk_counter *self, const pk_known_thread *thread)
{
    const int32_t *row = self->counting.scope == PK_PER_THREAD ? &thread->key : &thread->pid;
    return self->new_thread_mode == BY_EXIT_COUNTS && thread->forked_at > thread->exited_at &&
           !pk_table_find(&self->counters.threads, row);
}

static void warn_of_new_threads(const pk_counter *self)
{
    uint32_t merged = 0;
    PK_EACH (thread, &self->tracked.threads)
        merged += is_merged(self, thread);
    if (merged)
        pk_log(self->host, PK_LOG_WARNING,
               "new threads that were still there at the end (%u) count towards an ancestor: the "
               "kernel only tells their own counts when they end",
               merged);
    if (self->new_threads.opened || self->new_threads.missed)
        pk_log(self->host, PK_LOG_WARNING,
               "new threads are counted from a moment after they began (%u), or not at all if they "
               "were too brief (%u): %s",
               self->new_threads.opened, self->new_threads.missed,
               self->counting.interval ? "intervals need that"
                                       : "this kernel does not tell their inherited counts apart");
    if (self->new_threads.refused)
        pk_log(self->host, PK_LOG_WARNING, "some new threads (%u) are not counted at all: %s",
               self->new_threads.refused, self->new_threads.refusal->message);
    if (self->tracked.overflowed)
        pk_log(self->host, PK_LOG_WARNING,
               "threads came and went too fast to follow, so some have no row or no name");
}

static void warn_of_unscheduled_groups(const pk_counter *self, const pk_count_sums *sums)
{
    uint32_t warned = PK_NONE;
    PK_EACH (request, &self->counters.requests) {
        if (!pk_is_hardware(&request->attr) || request->group == warned)
            continue;
        pk_reading total = {0};
        PK_EACH (row, sums)
            if (row->key.event == self->aggregation.first_event + request->event)
                pk_reading_add(&total, row->sum);
        if (total.enabled && !total.running) {
            pk_warn_never_scheduled(self->host, request->name);
            warned = request->group;
        }
    }
}

/* ---- Opening, starting and stopping ---- */

static void request_dummy(pk_counter *self, const char *name, uint64_t read_format, bool inherit)
{
    struct perf_event_attr attr = pk_dummy_attr(self->counters.target->clock);
    attr.read_format = read_format;
    attr.inherit = inherit;
    pk_request_helper(&self->counters, name, &attr);
}

static enum new_thread_mode choose_new_thread_mode(const pk_counting *counting,
                                                   const pk_target *target)
{
    if (!pk_scope_has_pids(counting->scope) || !pk_target_inherits(target, counting->no_inherit))
        return NOT_SEPARATE;
    return !counting->interval && pk_kernel_reports_exit_counts(target) ? BY_EXIT_COUNTS
                                                                        : BY_OWN_COUNTERS;
}

static pk_error *plan(pk_counter *self, const pk_events *events)
{
    pk_attachment *counters = &self->counters;
    const pk_target *target = counters->target;
    self->new_thread_mode = choose_new_thread_mode(&self->counting, target);
    self->counting.no_inherit |= self->new_thread_mode == BY_OWN_COUNTERS;
    bool by_exit_counts = self->new_thread_mode == BY_EXIT_COUNTS;
    uint64_t format = by_exit_counts ? PK_SINGLE_FORMAT : PK_GROUP_FORMAT;
    /* On a context switch the kernel may swap the counters of a parent and a child that have the
     * same events. One event that is not inherited prevents that. */
    if (by_exit_counts)
        request_dummy(self, "no-swap", format, false);
    pk_error *error =
        pk_plan_counting(counters, events, &self->counting, self->aggregation.first_event, format);
    if (error)
        return error;

    counters->per_cpu = by_exit_counts || self->counting.scope == PK_PER_CPU || target->cpus.count;
    PK_EACH (request, &counters->requests)
        counters->per_cpu |= request->cpus && request->cpus->count && !request->system_only;
    if (counters->per_cpu && pk_target_is_threads(target)) {
        self->aggregation.cpu_timer = counters->requests.count;
        request_dummy(self, "cpu-timer", format,
                      pk_target_inherits(target, self->counting.no_inherit));
    }
    PK_EACH (request, &counters->requests)
        request->attr.inherit_stat =
            by_exit_counts && request->attr.inherit && !request->system_only;
    return NULL;
}

static bool watch(const pk_counter *self, int fd)
{
    return epoll_ctl(self->ready, EPOLL_CTL_ADD, fd, &(struct epoll_event){.events = EPOLLIN}) == 0;
}

static pk_error *open_descriptor(pk_counter *self)
{
    bool done = (self->ready = epoll_create1(EPOLL_CLOEXEC)) >= 0 &&
                (self->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK)) >= 0 &&
                watch(self, self->timer);
    PK_EACH (ring, &self->tracked.tracking)
        done = done && watch(self, ring->fd);
    PK_EACH (ring, &self->tracked.exit_rings)
        done = done && watch(self, ring->fd);
    return done ? NULL : pk_explain_failure(errno, "cannot set up a timer");
}

static pk_error *open_all(pk_counter *self, const pk_events *events)
{
    pk_attachment *counters = &self->counters;
    bool has_pids = pk_scope_has_pids(self->counting.scope);
    if (has_pids && !pk_target_is_threads(counters->target))
        return pk_fail_usage(NULL, "a cgroup or the whole system cannot be counted for each thread "
                                   "or process; name processes, or count for each CPU");
    pk_error *error = plan(self, events);
    if (!error && has_pids)
        error = pk_thread_tracker_open(&self->tracked, counters,
                                       self->new_thread_mode == BY_OWN_COUNTERS);
    if (error || (error = pk_attachment_open(counters)) ||
        (error = pk_thread_tracker_route_exit_counts(&self->tracked, counters)))
        return error;
    if (counters->requests.count && !counters->handles.count)
        return pk_fail("the target has ended, or runs on no CPU that has these events");
    if (counters->raced && !self->counting.no_inherit)
        pk_log(self->host, PK_LOG_WARNING,
               "the target kept starting threads while it was attached, and some of them may not "
               "be counted");
    self->attached_at = pk_now(counters->target->clock);
    pk_fill(&self->exited_share, counters->handles.count);
    return open_descriptor(self);
}

pk_error *pk_counter_open(const pk_events *events, const pk_counting *counting,
                          uint32_t first_event, const pk_target *target, pk_counter **opened)
{
    pk_counter *self = PK_NEW(pk_counter);
    *self =
        (pk_counter){.host = events->host,
                     .counting = *counting,
                     .target = *target,
                     .counters = {.target = &self->target},
                     .aggregation = {counting->scope, first_event, PK_NONE},
                     .new_threads = {.aggregation = &self->aggregation, .model = &self->counters},
                     .ready = -1,
                     .timer = -1};
    /* Counts have no timestamps, and hardware events refuse some of the other clocks. */
    self->target.clock = CLOCK_MONOTONIC;
    pk_error *error = open_all(self, events);
    if (error)
        pk_counter_destroy(PK_TAKE(self));
    *opened = self;
    return error;
}

static struct timespec timespec_of(uint64_t time)
{
    return (struct timespec){(time_t)(time / PK_SECOND), (long)(time % PK_SECOND)};
}

static void set_on(pk_counter *self, bool on)
{
    self->elapsed = elapsed(self);
    self->started_at = pk_now(CLOCK_MONOTONIC);
    self->on = on;
    uint64_t interval = self->counting.interval;
    if (!interval)
        return;
    struct itimerspec times = {timespec_of(interval),
                               timespec_of(on ? interval - self->elapsed % interval : 0)};
    timerfd_settime(self->timer, 0, &times, NULL);
}

bool pk_counter_levels_differ(const pk_counter *counter, const char *one, const char *other)
{
    const char *names[] = {one, other};
    int levels[] = {-1, -1};
    PK_EACH (request, &counter->counters.requests) {
        const struct perf_event_attr *attr = &request->attr;
        for (size_t i = 0; i < PK_COUNT_OF(names); i++)
            if (pk_same_text(request->name, names[i]))
                levels[i] = pk_is_clock(attr) ? 0 : attr->exclude_user << 1 | attr->exclude_kernel;
    }
    return levels[0] >= 0 && levels[1] >= 0 && levels[0] != levels[1];
}

pk_error *pk_counter_start(pk_counter *counter)
{
    set_on(counter, true);
    pk_error *error = pk_attachment_enable(&counter->counters);
    return error ? error : pk_thread_counters_switch(&counter->new_threads, true);
}

int32_t pk_counter_descriptor(const pk_counter *counter)
{
    return counter->ready;
}

pk_error *pk_counter_read(pk_counter *counter)
{
    uint64_t expirations;
    if (read(counter->timer, &expirations, sizeof expirations) <= 0) {
        follow_threads(counter);
        return NULL;
    }
    PK_AUTO_TABLE pk_count_sums sums = {0};
    pk_error *error = sum_counts(counter, &sums);
    return error ? error : emit_counts(counter, &sums, &counter->before_interval, elapsed(counter));
}

pk_error *pk_counter_stop(pk_counter *counter)
{
    pk_error *error = pk_attachment_disable(&counter->counters);
    if (!error)
        error = pk_thread_counters_switch(&counter->new_threads, false);
    set_on(counter, false);
    return error;
}

pk_error *pk_counter_finish(pk_counter *counter)
{
    PK_AUTO_TABLE pk_count_sums sums = {0};
    pk_error *error = sum_counts(counter, &sums);
    warn_of_new_threads(counter);
    warn_of_unscheduled_groups(counter, &sums);
    uint64_t end = elapsed(counter);
    if (!error && counter->counting.interval && end > counter->interval_began)
        error = emit_counts(counter, &sums, &counter->before_interval, end);
    if (!error)
        error = emit_counts(counter, &sums, NULL, end);
    pk_counter_destroy(counter);
    return error;
}

void pk_counter_destroy(pk_counter *counter)
{
    if (!counter)
        return;
    pk_attachment_clear(&counter->counters);
    pk_thread_tracker_clear(&counter->tracked);
    pk_table_clear(&counter->ended);
    pk_table_clear(&counter->before_interval);
    pk_vector_clear(&counter->exited_share);
    pk_thread_counters_clear(&counter->new_threads);
    pk_close_at_exit_(&counter->ready);
    pk_close_at_exit_(&counter->timer);
    free(counter);
}
