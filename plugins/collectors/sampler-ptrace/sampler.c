/*
 * The sampler `ptrace`: it needs only the right to trace the target. A helper looks at the target's
 * threads in /proc, and stops one just for as long as it takes to copy its stack.
 */
#include "perf_event/sampler.h"
#include "events/definitions.h"
#include "perf_event/plan.h"
#include "relay.h"
#include "sampler/sampler.h"
#include "watch.h"

#include <profkit/plugin.h>

#define SHORTEST_PERIOD (PK_MILLISECOND / 10)
#define NEEDS_PERF_EVENT "; that takes perf_event_open, and the sampler perf or bpf"

struct sampler {
    struct settings settings; /* first, for watch_run() */
    pk_engine *request;
    pk_helper helper;
    struct relay relay;
};

static pk_error *check_event(const pk_events *events)
{
    PK_EACH (event, &events->list) {
        const pk_encoding *encoding = event->encodings.rows;
        if (!event->encodings.count || !pk_is_clock(&encoding->attr))
            return pk_fail("it cannot sample %s, only cpu-clock" NEEDS_PERF_EVENT, event->name);
        if (encoding->attr.exclude_user)
            return pk_fail("it cannot sample %s, since it sees no kernel code" NEEDS_PERF_EVENT,
                           event->name);
    }
    return events->list.count == 1 ? NULL : pk_fail("it samples one clock, so name only one");
}

static pk_error *check_request(const pk_engine *request, const pk_target *target)
{
    const pk_sampling *sampling = &request->sampling;
    const struct {
        bool is_wanted;
        const char *what;
    } features[] = {
        {target->flags & PK_TARGET_SYSTEM, "observe the whole system"},
        {target->cgroup, "observe a cgroup"},
        {target->cpus.count, "keep to some CPUs"},
        {sampling->branch_filter, "record branches"},
        {sampling->precise, "take precise samples"},
        {sampling->payloads && request->host->option(request->host, "raw-data")->given,
         "keep the data of tracepoints"},
        {sampling->data_addresses, "record data addresses"},
        {sampling->read_events, "read counters"},
    };
    for (size_t i = 0; i < PK_COUNT_OF(features); i++)
        if (features[i].is_wanted)
            return pk_fail("it cannot %s" NEEDS_PERF_EVENT, features[i].what);
    return check_event(&request->sampled);
}

static pk_error *check_threads(const pk_target *target)
{
    pk_task_times times;
    if (!pk_read_times(&(pk_task){.pid = getpid(), .tid = gettid()}, &times) || !times.arrivals)
        return pk_fail("it needs the threads' times in /proc/PID/schedstat, which takes a kernel "
                       "with CONFIG_SCHED_INFO");
    PK_AUTO_VECTOR pk_tasks tasks = {0};
    pk_list_tasks(target, &tasks);
    PK_EACH (task, &tasks) {
        pk_task_status status;
        if (task->pid == getpid())
            return pk_fail("it cannot sample profkit itself");
        if (pk_read_status(task, &status) && status.tracer)
            return pk_fail("process %d is being traced by %s (%d), and can have only one tracer; "
                           "detach that first",
                           task->pid, pk_thread_status_of(status.tracer).comm, status.tracer);
    }
    return NULL;
}

static uint64_t wanted_period(const pk_engine *request)
{
    const struct perf_event_attr *attr = &request->sampled.list.rows[0].encodings.rows[0].attr;
    const pk_sampling *sampling = &request->sampling;
    if (attr->sample_period)
        return attr->freq ? PK_SECOND / attr->sample_freq : attr->sample_period;
    return sampling->period ?: PK_SECOND / (sampling->frequency ?: PK_DEFAULT_FREQUENCY);
}

static pk_error *take(void *self, const pk_message *message, pk_array bytes)
{
    return relay_message(&((struct sampler *)self)->relay, message, bytes);
}

static void destroy(void *instance)
{
    struct sampler *self = instance;
    pk_helper_end(&self->helper);
    relay_clear(&self->relay);
    free(self);
}

static pk_error *prepare(pk_engine *request, const pk_target *target, void **instance)
{
    pk_error *error = check_request(request, target);
    if (error || (error = check_threads(target)))
        return error;
    struct sampler *self = PK_NEW(struct sampler);
    self->request = request;
    self->settings =
        (struct settings){.sampling = request->sampling,
                          .period = PK_MAX(wanted_period(request), SHORTEST_PERIOD),
                          .inherits = pk_target_inherits(target, request->sampling.no_inherit)};
    const pk_event_spec *clock = request->sampled.list.rows;
    if (clock->levels_given)
        self->settings.sampling.user_only = clock->encodings.rows[0].attr.exclude_kernel;
    self->helper = (pk_helper){.run = watch_run,
                               .take = take,
                               .context = self,
                               .target = target,
                               .ring_size = request->sampling.ring_size};
    relay_init(&self->relay, request->host);
    if ((error = pk_helper_start(&self->helper)))
        destroy(PK_TAKE(self));
    *instance = self;
    return error;
}

static void give_notices(const struct sampler *self)
{
    const pk_host *host = self->request->host;
    pk_log(host, PK_LOG_NOTICE,
           "the sampler ptrace sees no kernel code, and estimates the time of threads that end "
           "between two samples%s",
           self->settings.sampling.offcpu ? " and how a thread's waits divide among its stacks"
                                          : "");
    if (self->settings.sampling.user_only)
        pk_log(
            host, PK_LOG_NOTICE,
            "of the time in the kernel, the sampler ptrace leaves out only that of system calls");
    if (wanted_period(self->request) < SHORTEST_PERIOD)
        pk_log(host, PK_LOG_NOTICE, "sampling at %s Hz, the most that the sampler ptrace does",
               pk_grouped(PK_SECOND / SHORTEST_PERIOD).text);
    if (self->settings.inherits && access("/proc/thread-self/children", F_OK) != 0)
        pk_log(host, PK_LOG_WARNING,
               "the processes that the target starts are left out: finding them takes a kernel "
               "with CONFIG_PROC_CHILDREN");
}

static pk_error *open_sampler(void *instance)
{
    struct sampler *self = instance;
    const pk_host *host = self->request->host;
    give_notices(self);
    if (self->request->sampling.recipes)
        self->request->sampling.recipes->is_followed = true;
    pk_event_record clock = pk_events_record(&self->request->sampled, EVENT_CLOCK);
    clock.header.flags |=
        PK_EVENT_SAMPLED | (self->settings.sampling.user_only ? PK_EVENT_USER_ONLY : 0);
    /* A recording shows perf the stacks of an event only if its attr says that it has them. */
    struct perf_event_attr attr = self->request->sampled.list.rows[0].encodings.rows[0].attr;
    if (self->settings.sampling.stacks != PK_STACKS_NONE)
        attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
    clock.header.origin.rows = &attr;
    pk_event_record waits = {PK_RECORD_HEADER(pk_event_record, PK_RECORD_EVENT),
                             .event = EVENT_WAITS, .name = "context-switches"};
    waits.header.flags = PK_EVENT_SAMPLED | PK_EVENT_SWITCH_OUT;
    pk_error *error = pk_emit(host, &clock.header);
    if (!error && self->settings.sampling.offcpu)
        error = pk_emit(host, &waits.header);
    return error ? error : relay_describe(&self->relay, self->helper.target);
}

static pk_error *start(void *self)
{
    return pk_helper_order(&((struct sampler *)self)->helper, PK_ORDER_SAMPLE);
}

static int32_t descriptor(void *self)
{
    return ((struct sampler *)self)->helper.ready;
}

static pk_error *read_messages(void *instance, uint32_t *finished)
{
    (void)finished;
    struct sampler *self = instance;
    pk_held_files_release(&self->relay.files);
    return pk_helper_receive(&self->helper);
}

static pk_error *stop(void *self)
{
    return pk_helper_order(&((struct sampler *)self)->helper, PK_ORDER_PAUSE);
}

static pk_error *finish(void *instance)
{
    struct sampler *self = instance;
    pk_held_files_warn(&self->relay.files, self->request->host);
    return NULL;
}

static const pk_sampler_calls calls = {.size = sizeof calls,
                                       .prepare = prepare,
                                       .open = open_sampler,
                                       .start = start,
                                       .descriptor = descriptor,
                                       .read = read_messages,
                                       .stop = stop,
                                       .finish = finish,
                                       .destroy = destroy};

static const pk_extension extensions[] = {{PK_SAMPLER, &calls}};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_COLLECTOR,
    .name = "sampler-ptrace",
    .summary = "For `sample`: whole stacks through ptrace, with no privileges",
    .extensions = PK_ARRAY(extensions),
};
