/* The collector `sample`: it turns options into settings for a sampler, and for tracers. */
#include "choice.h"
#include "tracers.h"

#include "events/definitions.h"
#include "events/kernel.h"
#include "events/machine.h"
#include "fields/fields.h"
#include "perf_event/access.h"
#include "perf_event/engine.h"
#include "perf_event/plan.h"
#include "ptrace/hold.h"
#include "runtime/runtimes.h"

#include <profkit/plugin.h>
#include <sys/epoll.h>

/* Beside the user's events, a sampler may define those of switches, waits and wakers. */
#define EVENTS_OF_SAMPLER 4

struct collector {
    pk_runtimes runtimes; /* the engine and the samplers emit through its host */
    pk_engine *engine;
    struct sampler sampler; /* it has no calls if tracers are all that is wanted */
    struct tracers tracers;
    pk_fields fields;
    pk_hold *hold; /* of a process that has just started, until it is sampled */
    pk_error *(*emit_to_runtimes)(const pk_host *host, pk_array batch);
    int poller; /* of the sampler and the tracers; -1 without the latter */
};

static const struct {
    const char *name;
    uint64_t bit;
} branch_filters[] = {
    {"any", PERF_SAMPLE_BRANCH_ANY},
    {"any_call", PERF_SAMPLE_BRANCH_ANY_CALL},
    {"any_ret", PERF_SAMPLE_BRANCH_ANY_RETURN},
    {"call", PERF_SAMPLE_BRANCH_CALL},
    {"ind_call", PERF_SAMPLE_BRANCH_IND_CALL},
    {"ind_jmp", PERF_SAMPLE_BRANCH_IND_JUMP},
    {"cond", PERF_SAMPLE_BRANCH_COND},
    {"u", PERF_SAMPLE_BRANCH_USER},
    {"k", PERF_SAMPLE_BRANCH_KERNEL},
    {"hv", PERF_SAMPLE_BRANCH_HV},
};

static const pk_option options[] = {
    {.name = "events",
     .type = PK_OPTION_LIST,
     .letter = 'e',
     .help = "The events to sample; by default cycles, or cpu-clock where there is no PMU"},
    {.name = "frequency",
     .type = PK_OPTION_INTEGER,
     .letter = 'F',
     .default_value = "999",
     .help = "Samples of each event in a second of a thread's CPU time",
     .minimum = 1,
     .maximum = INT32_MAX},
    {.name = "period",
     .type = PK_OPTION_INTEGER,
     .letter = 'c',
     .help = "Take a sample after this many events, in place of a frequency",
     .minimum = 1,
     .maximum = INT64_MAX},
    {.name = "default-frequency",
     .type = PK_OPTION_INTEGER,
     .help = "The frequency if no rate is given; events that come in bursts keep their periods",
     .minimum = 1,
     .maximum = INT32_MAX},
    {.name = "stacks",
     .type = PK_OPTION_TEXT,
     .default_value = "dwarf",
     .help = "How call stacks are found: from unwind rules, from frame pointers, or not at all",
     .choices = PK_STACKS_CHOICES},
    {.name = "stack-size",
     .type = PK_OPTION_SIZE,
     .help =
         "The most that a sample copies of a stack; by default 16M, or 32K with the sampler perf",
     .minimum = 8,
     .maximum = PK_WHOLE_STACK_LIMIT},
    {.name = "offcpu",
     .type = PK_OPTION_BOOL,
     .help = "Also record where and how long threads wait"},
    {.name = "inherit",
     .type = PK_OPTION_BOOL,
     .default_value = "true",
     .help = "Include the threads and processes that the target starts"},
    {.name = "kernel",
     .type = PK_OPTION_BOOL,
     .default_value = "true",
     .help = "Include the kernel where that is allowed"},
    {.name = "branches",
     .type = PK_OPTION_BOOL,
     .letter = 'b',
     .help = "Record the last taken branches with each sample"},
    {.name = "branch-filter",
     .type = PK_OPTION_LIST,
     .letter = 'j',
     .help = "Record only these kinds of branch, and only those to these privilege levels",
     .choices = "any|any_call|any_ret|call|ind_call|ind_jmp|cond|u|k|hv"},
    {.name = "precise",
     .type = PK_OPTION_INTEGER,
     .help = "How little skid hardware events must have: 1 constant, 2 none if possible, 3 none",
     .maximum = 3},
    {.name = "raw-data",
     .type = PK_OPTION_BOOL,
     .help = "Keep the data of each tracepoint hit; by default as root, and where labels are used"},
    PK_FIELDS_OPTION,
    {.name = "data-addresses",
     .type = PK_OPTION_BOOL,
     .help = "Keep the address that each sample accessed, for events that have one"},
    {.name = "ring-size",
     .type = PK_OPTION_SIZE,
     .help = "The kernel's buffer for each CPU; by default enough for a tenth of a second",
     .minimum = 4 << 10,
     .maximum = 1 << 30},
    PK_PMU_OPTION,
    {.name = "sampler",
     .type = PK_OPTION_TEXT,
     .default_value = "auto",
     .help = "How samples are taken; auto is the best that works here",
     .choices = SAMPLER_CHOICES},
    {.name = "runtimes",
     .type = PK_OPTION_BOOL,
     .default_value = "true",
     .help = "Show the functions of Python, Java and other languages; it needs --stacks dwarf"},
    {.name = "heap",
     .type = PK_OPTION_BOOL,
     .help = "Record allocations and what is never freed; with -e or -F, CPU time too"},
    {.name = "heap-every",
     .type = PK_OPTION_SIZE,
     .default_value = "128K",
     .help = "Record the heap with one sample for this many bytes; 1 is exact",
     .minimum = 1,
     .maximum = 1 << 30},
    {.name = "calls",
     .type = PK_OPTION_LIST,
     .help = "Count and time each call of these functions, as [FILE:]NAME or [FILE:]PATTERN"},
    {.name = "syscalls", .type = PK_OPTION_BOOL, .help = "Count and time each system call"},
    {.name = "add-counter",
     .type = PK_OPTION_LIST,
     .help = "Read these events or metrics at each sample, and charge what they counted to it"},
    {.name = "cpu-limit",
     .type = PK_OPTION_REAL,
     .help = "Sample less often if profkit would use more than this percentage of one CPU",
     .minimum = 1,
     .maximum = 100},
};

static uint64_t branch_filter(const pk_host *host)
{
    pk_array names = pk_option_list(host, "branch-filter");
    uint64_t filter = 0;
    for (uint32_t i = 0; i < names.count; i++)
        for (size_t row = 0; row < PK_COUNT_OF(branch_filters); row++)
            if (strcmp(pk_array_text(names, i), branch_filters[row].name) == 0)
                filter |= branch_filters[row].bit;
    bool wanted = names.count || pk_option_integer(host, "branches");
    bool has_kind = filter & ~(uint64_t)PERF_SAMPLE_BRANCH_PLM_ALL;
    return wanted && !has_kind ? filter | PERF_SAMPLE_BRANCH_ANY : filter;
}

static pk_sampling settings_of(const pk_host *host)
{
    const pk_value *frequency = host->option(host, "frequency");
    const pk_value *raw_data = host->option(host, "raw-data");
    return (pk_sampling){.frequency = frequency->given ? frequency->integer : 0,
                         .period = pk_option_integer(host, "period"),
                         .branch_filter = branch_filter(host),
                         .ring_size = pk_option_integer(host, "ring-size"),
                         .stacks = pk_option_integer(host, "stacks"),
                         .precise = pk_option_integer(host, "precise"),
                         .no_inherit = !pk_option_integer(host, "inherit"),
                         .user_only = !pk_option_integer(host, "kernel"),
                         .offcpu = pk_option_integer(host, "offcpu"),
                         .payloads = raw_data->given ? raw_data->integer
                                                     : geteuid() == 0 || pk_fields_are_wanted(host),
                         .data_addresses = pk_option_integer(host, "data-addresses"),
                         .cpu_limit = host->option(host, "cpu-limit")->real};
}

static pk_error *emit(const pk_host *host, pk_array batch)
{
    const struct collector *collector = (const struct collector *)host;
    if (!collector->fields.self)
        return collector->emit_to_runtimes(host, batch);
    PK_AUTO(pk_batch_clear) pk_batch copies = {0};
    for (uint32_t i = 0; i < batch.count; i++)
        pk_fields_label(&collector->fields, &copies,
                        pk_batch_add(&copies, pk_batch_record(batch, i)));
    return collector->emit_to_runtimes(host, PK_ARRAY_OF(&copies.records));
}

/* A sampler's promise covers the whole collector, so it must wait for the tracers. */
static pk_error *advance(const pk_host *host, uint64_t time)
{
    const struct collector *collector = (const struct collector *)host;
    return collector->runtimes.real_host->advance(host, PK_MIN(time, collector->tracers.read_to));
}

static pk_tracing tracing_of(struct collector *collector)
{
    const pk_host *host = &collector->runtimes.host;
    const pk_sampling *sampling = &collector->engine->sampling;
    const pk_value *size = host->option(host, "stack-size");
    int64_t limit =
        size->given ? PK_MIN(size->integer, PK_TRACED_STACK_LIMIT) : PK_TRACED_STACK_LIMIT;
    bool asks_for_samples = collector->engine->sampled.list.count || sampling->frequency ||
                            sampling->period || sampling->offcpu || sampling->branch_filter ||
                            pk_option_list(host, "add-counter").count;
    return (pk_tracing){&collector->runtimes, sampling,
                        sampling->stacks == PK_STACKS_NONE ? 0 : (uint32_t)limit,
                        asks_for_samples || !tracers_want_heap(host) || tracers_want_calls(host)};
}

static pk_error *create(const pk_host *host, void **self)
{
    pk_sampling sampling = settings_of(host);
    if (sampling.frequency && sampling.period)
        return pk_fail_usage("period", "give a frequency or a period, not both");
    PK_AUTO_FREE struct collector *collector = PK_NEW(struct collector);
    pk_runtimes_init(&collector->runtimes, host);
    pk_engine *engine = pk_engine_create(&collector->runtimes.host, pk_option_text(host, "pmu"));
    engine->sampling = sampling;
    pk_error *error = pk_events_add_all(&engine->sampled, pk_option_list(host, "events"));
    if (error) {
        pk_engine_destroy(engine);
        return error;
    }
    uint64_t default_frequency = pk_option_integer(host, "default-frequency");
    if (default_frequency && !sampling.frequency && !sampling.period) {
        engine->sampling.frequency = default_frequency;
        pk_give_bursts_periods(&engine->sampled);
    }
    collector->engine = engine;
    collector->emit_to_runtimes = collector->runtimes.host.emit;
    collector->runtimes.host.emit = emit;
    collector->runtimes.host.advance = advance;
    collector->tracers.tracing = tracing_of(collector);
    collector->poller = -1;
    *self = PK_TAKE(collector);
    return NULL;
}

/* Only a choice that the user left to us is ever replaced. */
static pk_error *choose_default_event(pk_engine *engine)
{
    bool needs_pmu = engine->sampling.branch_filter || engine->sampling.precise;
    if (needs_pmu && !pk_events_have_core_pmu(&engine->sampled))
        return pk_fail("branch stacks and precise samples need a PMU, and this machine has none; "
                       "record without them");
    if (engine->sampling.branch_filter && pk_has_brs())
        return pk_events_add(&engine->sampled, "branch-brs");
    if (!needs_pmu && strcmp(pk_option_text(engine->host, "sampler"), "ptrace") == 0)
        return pk_events_add(&engine->sampled, "cpu-clock");
    pk_error *error = pk_events_add(&engine->sampled, "cycles");
    if (error || needs_pmu || pk_event_opens(&engine->sampled.list.rows[0], true))
        return error;
    pk_events_reset(&engine->sampled);
    error = pk_events_add(&engine->sampled, "cpu-clock");
    if (!error && pk_event_opens(&engine->sampled.list.rows[0], true))
        pk_log(engine->host, PK_LOG_NOTICE,
               "no PMU here can sample cycles, so cpu-clock is sampled");
    return error;
}

static pk_error *add_counters(pk_engine *engine)
{
    pk_events *events = &engine->sampled;
    pk_array names = pk_option_list(engine->host, "add-counter");
    if (!names.count || engine->sampling.read_events)
        return NULL;
    if (events->list.count > 1)
        return pk_fail_usage("add-counter", "counters are read at the samples of one event; name "
                                            "only one to sample, and add the others here");
    pk_error *error = pk_events_add_members(events, names);
    if (error) {
        error->option = error->option ? "add-counter" : NULL;
        return error;
    }
    engine->sampling.read_events = events->list.count - 1;
    PK_EACH (event, &events->list)
        PK_EACH (encoding, &event->encodings)
            if (engine->sampling.offcpu && pk_counts_switches(&encoding->attr))
                return pk_fail_usage("add-counter", "--offcpu samples %s already; leave it out",
                                     event->name);
    pk_log(engine->host, PK_LOG_NOTICE,
           "added counters are read at each sample of %s, which gets all that they counted since "
           "the one before; that is fair only to code that runs for longer than a period",
           events->list.rows[0].name);
    return NULL;
}

static pk_error *choose_events(pk_engine *engine)
{
    return (engine->sampled.list.count ? NULL : choose_default_event(engine))
               ?: add_counters(engine);
}

static void release_run(struct collector *collector)
{
    pk_hold_release(PK_TAKE(collector->hold));
    tracers_unload(&collector->tracers);
    pk_fields_clear(&collector->fields);
    pk_close_at_exit_(&collector->poller);
    collector->poller = -1;
    if (collector->sampler.calls)
        collector->sampler.calls->destroy(collector->sampler.self);
    collector->sampler = (struct sampler){0};
    pk_runtimes_end(&collector->runtimes);
    collector->engine->sampling.recipes = NULL;
}

static bool wants_runtimes(const pk_engine *engine)
{
    return pk_option_integer(engine->host, "runtimes") &&
           engine->sampling.stacks == PK_STACKS_DWARF;
}

static pk_error *load_tracers(struct collector *collector)
{
    pk_engine *engine = collector->engine;
    /* Added counters take numbers too. */
    pk_error *error =
        pk_option_list(engine->host, "add-counter").count ? choose_events(engine) : NULL;
    return error
               ?: tracers_load(&collector->tracers, engine->sampled.list.count + EVENTS_OF_SAMPLER);
}

static pk_error *wrap(void *self, uint32_t target_flags, pk_array command, pk_array *wrapped)
{
    struct collector *collector = self;
    if (wants_runtimes(collector->engine))
        pk_runtimes_prepare(&collector->runtimes, command);
    *wrapped = command;
    return load_tracers(collector) ?: tracers_wrap(&collector->tracers, target_flags, command);
}

static void add_formats(struct collector *collector)
{
    PK_EACH (event, &collector->engine->sampled.list) {
        if (!event->encodings.count || event->encodings.rows[0].attr.type != PERF_TYPE_TRACEPOINT)
            continue;
        PK_AUTO_FREE char *folder = pk_tracepoint_folder();
        PK_AUTO_FREE char *format =
            pk_tracepoint_format(folder, event->name, event->encodings.rows[0].attr.config);
        if (format)
            pk_fields_add_format(&collector->fields, collector->engine->host, event->name, format);
    }
}

static pk_error *open_sampler(struct collector *collector, const pk_target *target)
{
    pk_engine *engine = collector->engine;
    pk_error *error = choose_events(engine);
    if (error || (error = sampler_choose(engine, target, &collector->sampler)))
        return error;
    add_formats(collector);
    return collector->sampler.calls->open(collector->sampler.self);
}

static pk_error *open_target(void *self, const pk_target *target)
{
    struct collector *collector = self;
    if (target->flags & PK_TARGET_JUST_STARTED && !sampler_will_trace(collector->engine->host))
        collector->hold = pk_hold_begin(target);
    pk_preparations_restore(&collector->runtimes.preparations);
    if (wants_runtimes(collector->engine))
        pk_runtimes_begin(&collector->runtimes, target->clock);
    collector->engine->sampling.recipes = collector->runtimes.recipes;
    /* The tracers' events come first, so that reports open with them. */
    pk_error *error = load_tracers(collector) ?: tracers_open(&collector->tracers, target);
    if (error ||
        (collector->tracers.tracing.has_sampler && (error = open_sampler(collector, target))))
        release_run(collector);
    if (target->flags & PK_TARGET_PAUSED)
        pk_hold_release(PK_TAKE(collector->hold));
    return error;
}

/* The sampler's own call, or else the engine's. */
#define PASS_ON(collector, call, ...)                                                 \
    (!(collector)->sampler.calls ? 0                                                  \
     : (collector)->sampler.calls->call                                               \
         ? (collector)->sampler.calls->call((collector)->sampler.self, ##__VA_ARGS__) \
         : pk_engine_##call((collector)->engine, ##__VA_ARGS__))

static pk_error *start(void *self)
{
    struct collector *collector = self;
    pk_error *error = pk_runtimes_update(&collector->runtimes) ?: PASS_ON(collector, start);
    error = error ?: tracers_start(&collector->tracers);
    pk_hold_release(PK_TAKE(collector->hold));
    return error;
}

static int32_t descriptor(void *self)
{
    struct collector *collector = self;
    int32_t of_sampler = PASS_ON(collector, descriptor);
    if (!collector->tracers.all.count)
        return of_sampler;
    collector->poller = epoll_create1(EPOLL_CLOEXEC);
    if (collector->sampler.calls)
        epoll_ctl(collector->poller, EPOLL_CTL_ADD, of_sampler,
                  &(struct epoll_event){.events = EPOLLIN});
    tracers_watch(&collector->tracers, collector->poller);
    return collector->poller;
}

static pk_error *read_samples(void *self, uint32_t *finished)
{
    struct collector *collector = self;
    pk_error *error = tracers_read(&collector->tracers) ?: PASS_ON(collector, read, finished);
    if (!error && !collector->sampler.calls)
        error = advance(&collector->runtimes.host, UINT64_MAX);
    return error ?: pk_runtimes_update(&collector->runtimes);
}

static pk_error *stop(void *self)
{
    struct collector *collector = self;
    return tracers_stop(&collector->tracers) ?: PASS_ON(collector, stop);
}

static pk_error *finish(void *self)
{
    struct collector *collector = self;
    pk_error *of_tracers = tracers_finish(&collector->tracers);
    pk_error *error = PASS_ON(collector, finish);
    release_run(collector);
    if (of_tracers)
        pk_error_destroy(error);
    return of_tracers ?: error;
}

static void destroy(void *self)
{
    struct collector *collector = self;
    release_run(collector);
    pk_engine_destroy(collector->engine);
    free(collector);
}

static const pk_collector calls = {.size = sizeof calls,
                                   .flags = PK_COLLECTOR_LIVE,
                                   .wrap = wrap,
                                   .open = open_target,
                                   .start = start,
                                   .descriptor = descriptor,
                                   .read = read_samples,
                                   .stop = stop,
                                   .finish = finish};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_COLLECTOR,
    .name = "sample",
    .summary = "Samples events with call stacks",
    .options = PK_ARRAY(options),
    .create = create,
    .destroy = destroy,
    .collector = &calls,
};
