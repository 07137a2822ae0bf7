#include "perf_event/plan.h"

#include "base/text.h"
#include "events/definitions.h"
#include "perf_data/decoder.h"
#include "perf_event/access.h"

#include <errno.h>

#if defined(__x86_64__)
#define USER_REGISTERS UINT64_C(0xff01ff) /* all but the flags and the segments */
#elif defined(__aarch64__)
#define USER_REGISTERS UINT64_C(0x1ffffffff) /* x0 to x30, sp and pc */
#elif defined(__arm__)
#define USER_REGISTERS UINT64_C(0xffff) /* r0 to r15 */
#else
#define USER_REGISTERS UINT64_C(0)
#endif

#define STAMP (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU)

enum {
    /* A sample must fit in 64 KiB, with its copy of the stack. */
    CALLCHAIN_LIMIT = 2048,
    /* The kernel lengthens a shorter timer period, but reports the requested one in samples. */
    SHORTEST_CLOCK_PERIOD = 10000,
    TAKEN_BRANCHES_PER_SECOND = 400000000, /* of a typical busy core */
    LEAST_BRS_PERIOD = 1000,
    /*
     * A thread can fault faster than stacks are copied, but a brief one has only some tens of
     * faults, and its last period gets no sample. A prime keeps out of step with loops.
     */
    FAULT_PERIOD = 7
};

typedef struct plan {
    pk_attachment *attachment;
    const pk_events *events;
    const pk_sampling *sampling; /* NULL when counting */
    uint32_t first_event;
    uint64_t read_format;
    bool inherit;
    bool user_only;
    bool lost_kernel; /* some event had to leave it out */
    bool has_switch_stacks;
} plan;

static bool is_software(const struct perf_event_attr *attr, uint64_t config)
{
    return attr->type == PERF_TYPE_SOFTWARE && attr->config == config;
}

/* With exclude_kernel these events open, but always count zero. */
static bool happens_in_kernel(const struct perf_event_attr *attr)
{
    return is_software(attr, PERF_COUNT_SW_CONTEXT_SWITCHES) ||
           is_software(attr, PERF_COUNT_SW_CPU_MIGRATIONS) ||
           is_software(attr, PERF_COUNT_SW_CGROUP_SWITCHES);
}

static bool gives_switch_stacks(const plan *self, const struct perf_event_attr *attr)
{
    return self->sampling && self->sampling->offcpu &&
           is_software(attr, PERF_COUNT_SW_CONTEXT_SWITCHES);
}

static struct perf_event_attr stamped_dummy(int32_t clock)
{
    struct perf_event_attr attr = pk_dummy_attr(clock);
    attr.sample_type = STAMP;
    attr.sample_id_all = 1;
    return attr;
}

struct perf_event_attr pk_tracker_attr(int32_t clock)
{
    struct perf_event_attr attr = stamped_dummy(clock);
    attr.comm = attr.comm_exec = attr.task = attr.inherit = 1;
    attr.read_format = pk_loss_format();
    return attr;
}

/*
 * The kernel keeps to a frequency by guessing each period from the last. After a burst of these
 * events it guesses far too long a one, and a single sample then outweighs all the others.
 */
static bool comes_in_bursts(const struct perf_event_attr *attr)
{
    return !pk_is_hardware(attr) && !pk_is_clock(attr);
}

static uint64_t default_period(const struct perf_event_attr *attr)
{
    bool is_fault = is_software(attr, PERF_COUNT_SW_PAGE_FAULTS) ||
                    is_software(attr, PERF_COUNT_SW_PAGE_FAULTS_MIN);
    return is_fault ? FAULT_PERIOD : 1;
}

void pk_give_bursts_periods(pk_events *events)
{
    PK_EACH (event, &events->list)
        PK_EACH (encoding, &event->encodings)
            if (!encoding->attr.sample_period && comes_in_bursts(&encoding->attr))
                encoding->attr.sample_period = default_period(&encoding->attr);
}

static void set_rate(const plan *self, struct perf_event_attr *attr)
{
    const pk_sampling *sampling = self->sampling;
    if (gives_switch_stacks(self, attr)) {
        attr->freq = 0;
        attr->sample_period = 1;
    } else if (!attr->sample_period) {
        attr->freq = !sampling->period && (sampling->frequency || !comes_in_bursts(attr));
        attr->sample_period = attr->freq ? sampling->frequency ?: PK_DEFAULT_FREQUENCY
                                         : sampling->period    ?: default_period(attr);
    }
    if (!attr->freq && pk_is_clock(attr) && attr->sample_period < SHORTEST_CLOCK_PERIOD) {
        pk_log(self->events->host, PK_LOG_NOTICE,
               "a clock's period is in nanoseconds, and is raised to the kernel's least, %s",
               pk_grouped(SHORTEST_CLOCK_PERIOD).text);
        attr->sample_period = SHORTEST_CLOCK_PERIOD;
    }
    /* With a fixed period, this flag would make each hit of a software event a sample. */
    if (!attr->freq)
        return;
    attr->sample_type |= PERF_SAMPLE_PERIOD;

    uint64_t limit = pk_read_number("/proc/sys/kernel/perf_event_max_sample_rate", INT32_MAX);
    if (attr->sample_freq > limit) {
        pk_log(
            self->events->host, PK_LOG_NOTICE,
            "sampling at %s Hz, the most that the sysctl kernel.perf_event_max_sample_rate allows",
            pk_grouped(limit).text);
        attr->sample_freq = limit;
    }
}

static void set_stacks(const pk_sampling *sampling, struct perf_event_attr *attr)
{
    if (sampling->stacks == PK_STACKS_NONE)
        return;
    /* Beside a copy, the kernel's walk of frame pointers lets an unwinder go on past its end. */
    attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
    int64_t depth = pk_read_number("/proc/sys/kernel/perf_event_max_stack", PERF_MAX_STACK_DEPTH);
    attr->sample_max_stack = PK_MIN(depth, CALLCHAIN_LIMIT);
    if (sampling->stacks == PK_STACKS_DWARF && USER_REGISTERS != 0) {
        attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
        attr->sample_regs_user = USER_REGISTERS;
        attr->sample_stack_user = sampling->stack_size;
    }
}

static void set_sampling(const plan *self, struct perf_event_attr *attr)
{
    const pk_sampling *sampling = self->sampling;
    attr->sample_type = STAMP | PERF_SAMPLE_IP;
    attr->sample_id_all = 1;
    set_rate(self, attr);
    set_stacks(sampling, attr);
    if (sampling->payloads && attr->type == PERF_TYPE_TRACEPOINT)
        attr->sample_type |= PERF_SAMPLE_RAW;
    if (sampling->data_addresses)
        attr->sample_type |= PERF_SAMPLE_ADDR;
    if (sampling->branch_filter && !gives_switch_stacks(self, attr)) {
        attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
        attr->branch_sample_type = sampling->branch_filter;
    }
    if (pk_is_hardware(attr)) {
        attr->precise_ip = PK_MAX(attr->precise_ip, sampling->precise);
        attr->read_format |= PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    }
}

/* Zen 3 refuses to record branches at a frequency. */
static void fix_period_for_brs(const plan *self, struct perf_event_attr *attr)
{
    if (!attr->freq || !pk_is_brs_event(attr))
        return;
    attr->sample_period =
        PK_MAX(TAKEN_BRANCHES_PER_SECOND / attr->sample_freq, LEAST_BRS_PERIOD) | 1;
    attr->freq = 0;
    attr->sample_type &= ~(uint64_t)PERF_SAMPLE_PERIOD;
    pk_log(self->events->host, PK_LOG_NOTICE,
           "this CPU records branches only at a fixed period, so a sample is taken every %s taken "
           "branches; -c changes that",
           pk_grouped(attr->sample_period).text);
}

/* The drivers of Arm's cores accept precise_ip, and never look at it. */
static void drop_ignored_precision(const plan *self, const pk_event_spec *event,
                                   const pk_encoding *encoding, struct perf_event_attr *attr)
{
    if (!attr->precise_ip ||
        !(pk_starts_with(encoding->pmu, "armv") || pk_starts_with(encoding->pmu, "apple_")))
        return;
    if (self->sampling->precise || !event->most_precise)
        pk_log(self->events->host, PK_LOG_WARNING,
               "%s is not sampled precisely: Arm's core counters cannot, so each sample lands some "
               "instructions after its cause",
               event->name);
    attr->precise_ip = 0;
}

static bool is_only_read(const plan *self, const pk_event_spec *event)
{
    const pk_events *events = self->events;
    for (uint32_t i = 1; i <= self->sampling->read_events; i++)
        if (event == &events->list.rows[events->list.count - i])
            return true;
    return false;
}

static struct perf_event_attr wanted_attr(const plan *self, const pk_event_spec *event,
                                          const pk_encoding *encoding)
{
    struct perf_event_attr attr = encoding->attr;
    attr.inherit = self->inherit;
    attr.read_format = self->read_format;
    attr.use_clockid = !event->system_only; /* the events of one ring or group share a clock */
    attr.clockid = attr.use_clockid ? self->attachment->target->clock : 0;
    if (self->user_only && !event->levels_given && !event->system_only && !happens_in_kernel(&attr))
        pk_exclude_kernel(&attr);
    attr.exclude_callchain_kernel |= attr.exclude_kernel;
    if (self->sampling && !is_only_read(self, event)) {
        set_sampling(self, &attr);
        if (self->sampling->read_events && event == self->events->list.rows) {
            attr.sample_type |= PERF_SAMPLE_READ;
            attr.read_format |= PERF_FORMAT_GROUP | PERF_FORMAT_ID;
        }
        fix_period_for_brs(self, &attr);
        drop_ignored_precision(self, event, encoding, &attr);
    } else {
        attr.sample_period = 0;
        attr.freq = attr.precise_ip = 0;
        /* Recordings take from it that its samples have stacks. */
        attr.sample_type = !self->sampling ? 0
                           : self->sampling->stacks == PK_STACKS_NONE
                               ? STAMP
                               : STAMP | PERF_SAMPLE_CALLCHAIN;
    }
    return attr;
}

/* Returns 0, or the errno value of a refusal. Leaves in `attr` what it last asked for. */
static int request(plan *self, const pk_event_spec *event, const pk_encoding *encoding,
                   struct perf_event_attr *attr)
{
    *attr = wanted_attr(self, event, encoding);
    bool wanted_kernel = !attr->exclude_kernel;
    const pk_target *target = self->attachment->target;
    pk_trial trial = {.event = event,
                      .encoding = encoding,
                      .least_precise = attr->sample_period ? self->sampling->precise : 0,
                      .whole_cpus = !pk_target_is_threads(target) && !target->cgroup};
    int refusal = pk_negotiate(&trial, attr);
    if (refusal)
        return refusal;
    if (wanted_kernel && attr->exclude_kernel && happens_in_kernel(attr)) {
        attr->exclude_kernel = 0;
        return EACCES;
    }
    self->lost_kernel |=
        wanted_kernel && attr->exclude_kernel && (self->sampling || !pk_is_clock(attr));
    self->has_switch_stacks |= gives_switch_stacks(self, attr);
    return 0;
}

static pk_error *define(const plan *self, pk_event_record record,
                        const struct perf_event_attr *attr)
{
    record.event += self->first_event;
    if (!(record.header.flags & PK_EVENT_COUNTED))
        record.header.flags |= self->sampling ? PK_EVENT_SAMPLED : PK_EVENT_COUNTED;
    if (attr) {
        /* A counted clock runs in the kernel too, whatever it is told. */
        bool user_only = attr->exclude_kernel && (self->sampling || !pk_is_clock(attr));
        record.header.flags |= (user_only ? PK_EVENT_USER_ONLY : 0) |
                               (gives_switch_stacks(self, attr) ? PK_EVENT_SWITCH_OUT : 0);
        record.header.origin = (pk_array){attr, sizeof *attr, 1};
        record.header.origin_format = PK_PERF_ATTR_FORMAT;
    } else {
        record.header.flags |= PK_EVENT_UNSUPPORTED;
    }
    return pk_emit(self->events->host, &record.header);
}

/* Whether the run can go on without an event that was refused so. */
static bool can_skip(const plan *self, const pk_event_spec *event, int refusal,
                     const struct perf_event_attr *attr)
{
    if ((self->sampling && !self->sampling->skip_unsupported) || pk_refuses_clock(refusal, attr))
        return false;
    return pk_means_unsupported(refusal) ||
           (refusal == EACCES && happens_in_kernel(attr) && !event->levels_given);
}

static bool refuses_inherited_reads(const plan *self, const pk_event_spec *event, int refusal,
                                    const struct perf_event_attr *attr)
{
    if (refusal != EINVAL || !attr->inherit || !(attr->sample_type & PERF_SAMPLE_READ))
        return false;
    plan without = *self;
    struct perf_event_attr other;
    without.inherit = false;
    return !request(&without, event, event->encodings.rows, &other);
}

static pk_error *plan_event(plan *self, uint32_t index)
{
    const pk_event_spec *event = &self->events->list.rows[index];
    if (self->sampling && event->system_only)
        return pk_fail_usage("events",
                             "%s belongs to no thread, so it can only be counted: use "
                             "`profkit stat`",
                             event->name);

    /* All of its encodings must open, or a partial count would look like the whole. */
    uint32_t first = self->attachment->requests.count;
    struct perf_event_attr attr = {0};
    int refusal = event->encodings.count ? 0 : ENOENT;
    PK_EACH (encoding, &event->encodings) {
        if ((refusal = request(self, event, encoding, &attr)))
            break;
        pk_request_event(self->attachment, self->events, index, encoding, &attr);
    }
    if (refuses_inherited_reads(self, event, refusal, &attr))
        return pk_fail("before Linux 6.12, counters cannot be read at the samples of threads that "
                       "start later; add --no-inherit to leave those out, or sample with -a");
    if (refusal && !can_skip(self, event, refusal, &attr)) {
        pk_error *cause = !event->encodings.count && event->caveat
                              ? pk_fail("%s", event->caveat)
                              : pk_explain_refusal(refusal, &attr, event->system_only ? -1 : 0);
        return pk_error_wrap(cause, "event %s", event->name);
    }
    if (refusal)
        self->attachment->requests.count = first;
    self->lost_kernel |= refusal == EACCES;
    if (!refusal && event->system_only && !(self->attachment->target->flags & PK_TARGET_SYSTEM))
        pk_log(self->events->host, PK_LOG_NOTICE,
               "%s counts the whole machine, not just the target", event->name);
    if (!refusal && self->sampling && attr.freq && comes_in_bursts(&attr))
        pk_log(self->events->host, PK_LOG_WARNING,
               "%s comes in bursts, so at a frequency its total and shares can be wrong several "
               "times over; give it a period, with -c or its term period=N",
               event->name);
    pk_event_record record = pk_events_record(self->events, index);
    /* If it were defined as sampled, a count of the same name would make its column read 0. */
    if (refusal && self->sampling && pk_event_opens(event, false)) {
        record.header.flags |= PK_EVENT_COUNTED;
        pk_log(self->events->host, PK_LOG_WARNING, "%s can be counted here, but not sampled",
               event->name);
    }
    return define(self, record, refusal ? NULL : &self->attachment->requests.rows[first].attr);
}

static pk_error *plan_events(plan *self)
{
    for (uint32_t index = 0; index < self->events->list.count; index++) {
        pk_error *error = plan_event(self, index);
        if (error)
            return error;
    }
    if (self->lost_kernel) {
        PK_AUTO_FREE char *advice = pk_kernel_access_advice();
        pk_log(self->events->host, PK_LOG_NOTICE, "the kernel is left out: %s", advice);
    }
    return NULL;
}

/* It is numbered after the collector's own events. */
static pk_error *plan_switch_stacks(plan *self)
{
    pk_event_spec event = {.name = "context-switches"};
    pk_encoding encoding = {.attr = {.size = sizeof encoding.attr,
                                     .type = PERF_TYPE_SOFTWARE,
                                     .config = PERF_COUNT_SW_CONTEXT_SWITCHES},
                            .pmu = "software"};
    struct perf_event_attr attr;
    int refusal = request(self, &event, &encoding, &attr);
    if (refusal && refusal != EACCES)
        return pk_error_wrap(pk_explain_refusal(refusal, &attr, 0), "event %s", event.name);

    pk_event_record record = {.header = PK_RECORD_HEADER(pk_event_record, PK_RECORD_EVENT),
                              .event = self->events->list.count,
                              .name = event.name};
    record.header.flags = PK_EVENT_SWITCH_OUT;
    if (refusal) {
        PK_AUTO_FREE char *advice = pk_kernel_access_advice();
        pk_log(self->events->host, PK_LOG_NOTICE,
               "waits are timed but have no stacks, which are taken in the kernel: %s", advice);
        return define(self, record, NULL);
    }
    pk_push(
        &self->attachment->requests,
        (pk_request){.attr = attr, .name = event.name, .event = record.event, .group = PK_NONE});
    return define(self, record, &attr);
}

pk_error *pk_plan_sampling(pk_attachment *attachment, const pk_events *events,
                           const pk_sampling *sampling)
{
    plan self = {.attachment = attachment,
                 .events = events,
                 .sampling = sampling,
                 .read_format = pk_loss_format(),
                 .inherit = pk_target_inherits(attachment->target, sampling->no_inherit),
                 .user_only = sampling->user_only};
    pk_error *error = plan_events(&self);
    if (error)
        return error;
    if (!attachment->requests.count)
        return pk_fail("this machine can sample none of these events; see `profkit list`");
    if (!sampling->offcpu)
        return NULL;
    if (attachment->target->cpus.count)
        pk_log(events->host, PK_LOG_WARNING,
               "time on CPUs that are not observed counts as waiting");
    if (!self.has_switch_stacks && (error = plan_switch_stacks(&self)))
        return error;

    struct perf_event_attr switches = stamped_dummy(attachment->target->clock);
    switches.context_switch = 1;
    switches.inherit = self.inherit;
    switches.read_format = self.read_format;
    pk_request_helper(attachment, "switches", &switches);
    return NULL;
}

pk_error *pk_plan_counting(pk_attachment *attachment, const pk_events *events,
                           const pk_counting *counting, uint32_t first_event, uint64_t read_format)
{
    plan self = {.attachment = attachment,
                 .events = events,
                 .first_event = first_event,
                 .read_format = read_format,
                 .inherit = pk_target_inherits(attachment->target, counting->no_inherit),
                 .user_only = counting->user_only};
    return plan_events(&self);
}
