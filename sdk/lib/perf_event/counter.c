#include "perf_event/counter.h"

#include "perf_event/access.h"
#include "perf_event/offspring.h"
#include "perf_event/plan.h"

#include <errno.h>
#include <sys/timerfd.h>

#define GROUP_FORMAT \
    (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING | PERF_FORMAT_GROUP)

/* Where a group's reading has what, in words. */
enum {
    GROUP_ENABLED = 1,
    GROUP_RUNNING = 2,
    GROUP_VALUES = 3
};

struct pk_counter {
    const pk_host *host;
    pk_counting counting;
    pk_attachment counters;
    /*
     * The kernel calls a thread's counter for one CPU enabled while the thread is on any CPU, so
     * its times would pass for multiplexing. This request, a dummy that always runs when it can,
     * gives the time on that CPU. PK_NONE if it is not needed.
     */
    uint32_t stopwatch;
    bool follows_endings;
    pk_offspring offspring;
    pk_tallies ended;                 /* what threads that have ended counted */
    PK_VECTOR(pk_reading) bequeathed; /* for each handle, its part of that */

    int timer;
    bool on;
    uint64_t elapsed; /* before the last start; pauses take no time */
    uint64_t started_at;
    pk_tallies before_interval;
    uint64_t interval_began;
};

static bool is_by_thread(const pk_counting *counting)
{
    return counting->scope == PK_PER_THREAD || counting->scope == PK_PER_PROCESS;
}

/* ---- Adding up ---- */

static void add(const pk_counter *self, pk_tallies *tallies, const pk_handle *handle, int32_t pid,
                int32_t tid, pk_reading reading)
{
    uint32_t scope = self->counting.scope;
    pk_tally_key key = {is_by_thread(&self->counting) ? pid : -1, scope == PK_PER_THREAD ? tid : -1,
                        scope == PK_PER_CPU ? handle->cpu : -1,
                        self->counting.first_event +
                            pk_handle_request(&self->counters, handle)->event};
    pk_reading_add(&pk_table_put(tallies, &key, NULL)->sum, reading);
}

static bool takes_turns(const pk_counter *self, const pk_handle *handle)
{
    uint32_t group = pk_handle_request(&self->counters, handle)->group;
    PK_EACH (request, &self->counters.requests)
        if (request->group == group && pk_is_hardware(&request->attr))
            return true;
    return false;
}

/* Adds what the thread `tid` counted through the handle at `index`. */
static void credit(const pk_counter *self, pk_tallies *tallies, uint32_t index, int32_t pid,
                   int32_t tid, pk_reading reading)
{
    const pk_handle *handles = self->counters.handles.rows;
    const pk_handle *handle = &handles[index];
    if (handle->request == self->stopwatch) {
        for (; index > 0 && handles[index - 1].request != self->stopwatch; index--)
            if (takes_turns(self, &handles[index - 1]))
                add(self, tallies, &handles[index - 1], pid, tid,
                    (pk_reading){.enabled = reading.running});
    } else if (pk_handle_request(&self->counters, handle)->event != PK_NONE) {
        if (self->stopwatch != PK_NONE && handle->tid >= 0)
            reading.enabled = takes_turns(self, handle) ? 0 : reading.running;
        add(self, tallies, handle, pid, tid, reading);
    }
}

static void collect_endings(pk_counter *self)
{
    PK_AUTO_VECTOR pk_legacies legacies = {0};
    pk_offspring_read(&self->offspring, &legacies);
    PK_EACH (legacy, &legacies) {
        credit(self, &self->ended, legacy->handle, legacy->pid, legacy->tid, legacy->reading);
        pk_reading_add(&self->bequeathed.rows[legacy->handle], legacy->reading);
    }
}

/* Fills in the readings of a leader and its members, from one moment. */
static void read_group(const pk_counter *self, uint32_t leader, pk_numbers *words,
                       pk_reading *readings)
{
    const pk_attachment *counters = &self->counters;
    ssize_t got =
        read(counters->handles.rows[leader].fd, words->rows, words->count * sizeof *words->rows);
    uint32_t end = PK_MIN(leader + counters->requests.count, counters->handles.count);
    const uint64_t *value = words->rows + GROUP_VALUES;
    for (uint32_t i = leader; got > 0 && i < end; i++)
        if (counters->handles.rows[i].leader == leader)
            readings[i] =
                (pk_reading){*value++, words->rows[GROUP_ENABLED], words->rows[GROUP_RUNNING]};
}

static void take_stock(pk_counter *self, pk_tallies *tallies)
{
    const pk_attachment *counters = &self->counters;
    PK_AUTO_FREE pk_reading *readings = pk_allocate(counters->handles.count, sizeof *readings);
    PK_AUTO_VECTOR pk_numbers words = {0};
    pk_fill(&words, GROUP_VALUES + counters->requests.count);
    /* A pinned event that has lost its counter reads nothing, and so stays "not counted". */
    for (uint32_t i = 0; i < counters->handles.count; i++)
        readings[i].enabled = 1;
    for (uint32_t i = 0; i < counters->handles.count; i++) {
        const pk_handle *handle = &counters->handles.rows[i];
        struct {
            pk_reading reading;
            uint64_t id;
        } alone;
        if (self->follows_endings && read(handle->fd, &alone, sizeof alone) == sizeof alone)
            readings[i] = alone.reading;
        else if (!self->follows_endings && handle->leader == i)
            read_group(self, i, &words, readings);
    }

    collect_endings(self);
    for (uint32_t i = 0; i < counters->handles.count; i++)
        credit(self, tallies, i, counters->handles.rows[i].pid, counters->handles.rows[i].tid,
               pk_reading_since(readings[i], self->bequeathed.rows[i]));
    PK_EACH (tally, &self->ended)
        pk_reading_add(&pk_table_put(tallies, &tally->key, NULL)->sum, tally->sum);
}

/* ---- Emitting ---- */

static uint64_t elapsed(const pk_counter *self)
{
    return self->elapsed + (self->on ? pk_now(CLOCK_MONOTONIC) - self->started_at : 0);
}

/* With `since`, it emits an interval. */
static pk_error *emit_counts(pk_counter *self, const pk_tallies *tallies, pk_tallies *since,
                             uint64_t end)
{
    PK_EACH (tally, tallies) {
        pk_reading reading = tally->sum;
        if (since) {
            pk_tally *before = pk_table_put(since, &tally->key, NULL);
            reading = pk_reading_since(reading, before->sum);
            pk_reading_add(&before->sum, reading);
        }
        pk_count_record count = pk_count_of(tally->key, reading);
        count.header.flags = since ? PK_COUNT_INTERVAL : 0;
        count.begin = since ? self->interval_began : 0;
        count.end = end;
        count.comm = pk_offspring_name(&self->offspring,
                                       tally->key.tid >= 0 ? tally->key.tid : tally->key.pid);
        pk_error *error = pk_emit(self->host, &count.header);
        if (error)
            return error;
    }
    if (since)
        self->interval_began = end;
    return NULL;
}

/* Whether a thread's counts have gone to the row of another thread or process. */
static bool is_merged(const pk_counter *self, const pk_known_thread *thread)
{
    const int32_t *row = self->counting.scope == PK_PER_THREAD ? &thread->key : &thread->pid;
    bool told = self->follows_endings && thread->ended_at >= thread->born_at;
    return thread->born_at && !told && !pk_table_find(&self->counters.threads, row);
}

static void own_up(const pk_counter *self)
{
    uint32_t merged = 0;
    PK_EACH (thread, &self->offspring.threads)
        merged += is_merged(self, thread);
    if (merged && pk_target_inherits(self->counters.target, self->counting.no_inherit))
        pk_log(self->host, PK_LOG_WARNING,
               "%u threads that began during the run count towards an ancestor: the kernel only "
               "tells their own counts when they end%s",
               merged, self->follows_endings ? "" : ", which is of no use with intervals");
    if (self->offspring.overflowed)
        pk_log(
            self->host, PK_LOG_WARNING,
            "threads came and went too fast to follow, so some count towards an ancestor or have "
            "no name; the totals are right");
}

/* ---- The life of a counter ---- */

static void request_dummy(pk_counter *self, const char *name, uint64_t read_format, bool inherit)
{
    struct perf_event_attr attr = pk_dummy_attr(self->counters.target->clock);
    attr.read_format = read_format;
    attr.inherit = inherit;
    pk_request_helper(&self->counters, name, &attr);
}

static pk_error *plan(pk_counter *self, const pk_events *events)
{
    pk_attachment *counters = &self->counters;
    bool inherit = pk_target_inherits(counters->target, self->counting.no_inherit);
    self->follows_endings = inherit && is_by_thread(&self->counting) && !self->counting.interval;
    uint64_t format = self->follows_endings ? PK_LEGACY_FORMAT : GROUP_FORMAT;
    /* A thread that has an event which its children lack never swaps its counters with theirs. */
    if (self->follows_endings)
        request_dummy(self, "anchor", format, false);
    pk_error *error = pk_plan_counting(counters, events, &self->counting, format);
    if (error)
        return error;

    counters->per_cpu =
        self->follows_endings || self->counting.scope == PK_PER_CPU || counters->target->cpus.count;
    PK_EACH (request, &counters->requests)
        counters->per_cpu |= request->cpus && request->cpus->count && !request->system_only;
    if (counters->per_cpu && pk_target_is_threads(counters->target)) {
        self->stopwatch = counters->requests.count;
        request_dummy(self, "stopwatch", format, inherit);
    }
    PK_EACH (request, &counters->requests)
        request->attr.inherit_stat =
            self->follows_endings && request->attr.inherit && !request->system_only;
    return NULL;
}

static pk_error *open_all(pk_counter *self, const pk_events *events)
{
    pk_attachment *counters = &self->counters;
    if (is_by_thread(&self->counting) && !pk_target_is_threads(counters->target))
        return pk_fail_usage(NULL, "a cgroup or the whole system cannot be counted for each thread "
                                   "or process; name processes, or count for each CPU");
    pk_error *error = plan(self, events);
    if (error || (error = pk_attachment_open(counters)))
        return error;
    if (counters->requests.count && !counters->handles.count)
        return pk_fail("the target has ended, or runs on no CPU that has these events");
    if (counters->unsettled)
        pk_log(self->host, PK_LOG_WARNING,
               "the target kept starting threads while it was attached, and some of them may not "
               "be counted");
    pk_fill(&self->bequeathed, counters->handles.count);
    if (is_by_thread(&self->counting) && (error = pk_offspring_open(&self->offspring, counters)))
        return error;
    if (self->counting.interval &&
        (self->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK)) < 0)
        return pk_fail_errno(errno, "cannot make a timer");
    return NULL;
}

pk_error *pk_counter_open(const pk_events *events, const pk_counting *counting,
                          const pk_target *target, pk_counter **opened)
{
    pk_counter *self = PK_NEW(pk_counter);
    *self = (pk_counter){.host = events->host,
                         .counting = *counting,
                         .counters = {.target = target},
                         .stopwatch = PK_NONE,
                         .timer = -1};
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

pk_error *pk_counter_start(pk_counter *counter)
{
    set_on(counter, true);
    return pk_attachment_enable(&counter->counters);
}

int32_t pk_counter_descriptor(const pk_counter *counter)
{
    return counter->timer;
}

pk_error *pk_counter_read(pk_counter *counter)
{
    uint64_t expirations;
    if (counter->timer < 0 || read(counter->timer, &expirations, sizeof expirations) <= 0) {
        collect_endings(counter);
        return NULL;
    }
    PK_AUTO_TABLE pk_tallies tallies = {0};
    take_stock(counter, &tallies);
    return emit_counts(counter, &tallies, &counter->before_interval, elapsed(counter));
}

pk_error *pk_counter_stop(pk_counter *counter)
{
    pk_error *error = pk_attachment_disable(&counter->counters);
    set_on(counter, false);
    return error;
}

pk_error *pk_counter_finish(pk_counter *counter)
{
    PK_AUTO_TABLE pk_tallies tallies = {0};
    take_stock(counter, &tallies);
    own_up(counter);
    uint64_t end = elapsed(counter);
    pk_error *error = NULL;
    if (counter->counting.interval && end > counter->interval_began)
        error = emit_counts(counter, &tallies, &counter->before_interval, end);
    if (!error)
        error = emit_counts(counter, &tallies, NULL, end);
    pk_counter_destroy(counter);
    return error;
}

void pk_counter_destroy(pk_counter *counter)
{
    if (!counter)
        return;
    pk_attachment_clear(&counter->counters);
    pk_offspring_clear(&counter->offspring);
    pk_table_clear(&counter->ended);
    pk_table_clear(&counter->before_interval);
    pk_vector_clear(&counter->bequeathed);
    pk_close_at_exit_(&counter->timer);
    free(counter);
}
