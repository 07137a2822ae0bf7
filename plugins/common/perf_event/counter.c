#include "perf_event/counter.h"

#include "perf_event/access.h"
#include "perf_event/newborns.h"
#include "perf_event/offspring.h"
#include "perf_event/plan.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>

/* How the threads that begin during the run get counts of their own. */
enum succession {
    NOT_APART,
    BY_LEGACY,  /* they inherit counters, and the kernel tells their share when they end */
    BY_ADOPTION /* see newborns.h */
};

struct pk_counter {
    const pk_host *host;
    pk_counting counting;
    pk_target target;
    pk_ledger ledger;
    pk_attachment counters;
    uint64_t attached_at;

    enum succession succession;
    pk_offspring offspring;
    pk_newborns newborns;
    pk_tallies ended;                 /* what threads that have ended counted */
    PK_VECTOR(pk_reading) bequeathed; /* for each handle, the legacies that its reading includes */

    int ready;
    int timer;
    bool on;
    uint64_t elapsed; /* before the last start; pauses take no time */
    uint64_t started_at;
    pk_tallies before_interval;
    uint64_t interval_began;
};

/* ---- Adding up ---- */

static void take_news(pk_counter *self, const pk_life_event *news)
{
    /* At a birth this only finds a thread if that birth comes twice. */
    pk_newborns_retire(&self->newborns, news->tid, &self->ended);
    bool attached =
        news->time < self->attached_at && pk_table_find(&self->counters.threads, &news->tid);
    if (news->birth && !attached)
        pk_newborns_adopt(&self->newborns, news->tid, self->on);
}

static void follow_offspring(pk_counter *self)
{
    pk_offspring *offspring = &self->offspring;
    pk_offspring_read(offspring);
    pk_ledger_book(&self->ledger, &self->counters, &offspring->legacies, &self->ended);
    PK_EACH (legacy, &offspring->legacies)
        pk_reading_add(&self->bequeathed.rows[legacy->handle], legacy->reading);
    if (self->succession == BY_ADOPTION)
        PK_EACH (news, &offspring->news)
            take_news(self, news);
}

static void take_stock(pk_counter *self, pk_tallies *tallies)
{
    PK_AUTO_VECTOR pk_entries entries = {0};
    pk_ledger_read(&self->counters, &entries);
    follow_offspring(self);
    PK_EACH (entry, &entries)
        entry->reading = pk_reading_since(entry->reading, self->bequeathed.rows[entry->handle]);
    pk_ledger_book(&self->ledger, &self->counters, &entries, tallies);
    pk_newborns_book(&self->newborns, tallies);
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

/* Whether a thread has left no legacy yet, so that its counts are in another's row. */
static bool is_merged(const pk_counter *self, const pk_known_thread *thread)
{
    const int32_t *row = self->counting.scope == PK_PER_THREAD ? &thread->key : &thread->pid;
    return self->succession == BY_LEGACY && thread->born_at > thread->ended_at &&
           !pk_table_find(&self->counters.threads, row);
}

static void own_up(const pk_counter *self)
{
    uint32_t merged = 0;
    PK_EACH (thread, &self->offspring.threads)
        merged += is_merged(self, thread);
    if (merged)
        pk_log(self->host, PK_LOG_WARNING,
               "new threads that were still there at the end (%u) count towards an ancestor: the "
               "kernel only tells their own counts when they end",
               merged);
    if (self->newborns.adopted || self->newborns.missed)
        pk_log(self->host, PK_LOG_WARNING,
               "new threads are counted from a moment after they began (%u), or not at all if they "
               "were too brief (%u): %s",
               self->newborns.adopted, self->newborns.missed,
               self->counting.interval ? "intervals need that"
                                       : "this kernel does not tell their inherited counts apart");
    if (self->newborns.refused)
        pk_log(self->host, PK_LOG_WARNING, "some new threads (%u) are not counted at all: %s",
               self->newborns.refused, self->newborns.refusal->message);
    if (self->offspring.overflowed)
        pk_log(self->host, PK_LOG_WARNING,
               "threads came and went too fast to follow, so some have no row or no name");
}

/* ---- The life of a counter ---- */

static void request_dummy(pk_counter *self, const char *name, uint64_t read_format, bool inherit)
{
    struct perf_event_attr attr = pk_dummy_attr(self->counters.target->clock);
    attr.read_format = read_format;
    attr.inherit = inherit;
    pk_request_helper(&self->counters, name, &attr);
}

static enum succession choose_succession(const pk_counting *counting, const pk_target *target)
{
    if (!pk_scope_has_pids(counting->scope) || !pk_target_inherits(target, counting->no_inherit))
        return NOT_APART;
    return !counting->interval && pk_kernel_tells_legacies(target) ? BY_LEGACY : BY_ADOPTION;
}

static pk_error *plan(pk_counter *self, const pk_events *events)
{
    pk_attachment *counters = &self->counters;
    const pk_target *target = counters->target;
    self->succession = choose_succession(&self->counting, target);
    self->counting.no_inherit |= self->succession == BY_ADOPTION;
    bool by_legacy = self->succession == BY_LEGACY;
    uint64_t format = by_legacy ? PK_LEGACY_FORMAT : PK_GROUP_FORMAT;
    /* A thread that has an event which its children lack never swaps its counters with theirs. */
    if (by_legacy)
        request_dummy(self, "anchor", format, false);
    pk_error *error =
        pk_plan_counting(counters, events, &self->counting, self->ledger.first_event, format);
    if (error)
        return error;

    counters->per_cpu = by_legacy || self->counting.scope == PK_PER_CPU || target->cpus.count;
    PK_EACH (request, &counters->requests)
        counters->per_cpu |= request->cpus && request->cpus->count && !request->system_only;
    if (counters->per_cpu && pk_target_is_threads(target)) {
        self->ledger.stopwatch = counters->requests.count;
        request_dummy(self, "stopwatch", format,
                      pk_target_inherits(target, self->counting.no_inherit));
    }
    PK_EACH (request, &counters->requests)
        request->attr.inherit_stat = by_legacy && request->attr.inherit && !request->system_only;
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
    PK_EACH (ring, &self->offspring.tracking)
        done = done && watch(self, ring->fd);
    PK_EACH (ring, &self->offspring.endings)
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
        error = pk_offspring_open(&self->offspring, counters, self->succession == BY_ADOPTION);
    if (error || (error = pk_attachment_open(counters)) ||
        (error = pk_offspring_claim_legacies(&self->offspring, counters)))
        return error;
    if (counters->requests.count && !counters->handles.count)
        return pk_fail("the target has ended, or runs on no CPU that has these events");
    if (counters->unsettled && !self->counting.no_inherit)
        pk_log(self->host, PK_LOG_WARNING,
               "the target kept starting threads while it was attached, and some of them may not "
               "be counted");
    self->attached_at = pk_now(counters->target->clock);
    pk_fill(&self->bequeathed, counters->handles.count);
    return open_descriptor(self);
}

pk_error *pk_counter_open(const pk_events *events, const pk_counting *counting,
                          uint32_t first_event, const pk_target *target, pk_counter **opened)
{
    pk_counter *self = PK_NEW(pk_counter);
    *self = (pk_counter){.host = events->host,
                         .counting = *counting,
                         .target = *target,
                         .counters = {.target = &self->target},
                         .ledger = {counting->scope, first_event, PK_NONE},
                         .newborns = {.ledger = &self->ledger, .model = &self->counters},
                         .ready = -1,
                         .timer = -1};
    /* Counts bear no time of the target's clock, which only software events might accept. */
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

pk_error *pk_counter_start(pk_counter *counter)
{
    set_on(counter, true);
    pk_error *error = pk_attachment_enable(&counter->counters);
    return error ? error : pk_newborns_switch(&counter->newborns, true);
}

int32_t pk_counter_descriptor(const pk_counter *counter)
{
    return counter->ready;
}

pk_error *pk_counter_read(pk_counter *counter)
{
    uint64_t expirations;
    if (read(counter->timer, &expirations, sizeof expirations) <= 0) {
        follow_offspring(counter);
        return NULL;
    }
    PK_AUTO_TABLE pk_tallies tallies = {0};
    take_stock(counter, &tallies);
    return emit_counts(counter, &tallies, &counter->before_interval, elapsed(counter));
}

pk_error *pk_counter_stop(pk_counter *counter)
{
    pk_error *error = pk_attachment_disable(&counter->counters);
    if (!error)
        error = pk_newborns_switch(&counter->newborns, false);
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
    pk_newborns_clear(&counter->newborns);
    pk_close_at_exit_(&counter->ready);
    pk_close_at_exit_(&counter->timer);
    free(counter);
}
