/*
 * Processor `offcpu`: derives the events `off-cpu`, `wall` and `runnable`. A wait is charged to the
 * stack with which its thread left the CPU. Time on the CPU is charged to the thread's next sample,
 * or else to its last one. So for each thread, wall time is the time for which it was observed.
 */
#include "wakers.h"

#include <profkit/plugin.h>

/* A thread that comes this soon after another has left took the CPU straight from it. */
#define LONGEST_SWITCH UINT64_C(5000) /* ns */

enum state {
    UNKNOWN,
    RUNNING,
    LEAVING, /* it has given the sample of a switch, and the switch's record has yet to come */
    WAITING
};

/* What time is charged to: the stack and labels of a sample, and for a wait what ended it. */
struct charge {
    uint32_t stack;
    uint32_t flags; /* PK_SAMPLE_JOINED, or 0 */
    pk_array labels;
    pk_waker waker;
};

struct thread {
    int32_t key; /* its tid */
    int32_t pid;
    int32_t cpu;
    bool exited;
    bool is_preempted;
    enum state state;
    uint64_t since; /* while its state is unknown: its birth, or 0 */
    uint64_t ran;   /* time on a CPU that no sample has been given yet */
    struct charge wait;
    struct charge run;

    /* For a sampler that times waits itself, and tells of each when it has ended. */
    pk_waited told;       /* it waits for its sample, if it has any time */
    uint64_t overcharged; /* short waits that were taken for running, before their sum came */
    struct charge last_wait;
    pk_wakeup wakes; /* it waits for its sample too */
};

/* The last switch away from a CPU. */
struct cpu {
    int32_t key;
    int32_t tid;
    uint64_t left_at;  /* 0 once another thread has come */
    uint64_t sampling; /* how long it took, before that, to sample the switch */
};

/* All but the first four fields are of the current source. */
struct offcpu {
    const pk_host *host;
    pk_error *error;
    bool joins_wakers;
    bool has_wakers;
    struct wakers wakers;
    PK_TABLE(struct thread) threads;
    PK_TABLE(struct cpu) cpus;
    bool is_filtered;  /* it lacks samples, and has its derived events already */
    bool active;       /* it has switch records, or samples of switches */
    bool has_switches; /* it has the records, so every change of state is seen */
    bool times_wakeups;
    bool observing;
    enum state unheard_of; /* what a thread is taken to have done until its first sample */
    uint64_t span_begin;
    uint32_t off_cpu_event;
    uint32_t wall_event;
    uint32_t runnable_event; /* PK_NONE until some wait is known to have such a part */
    uint32_t running_event;  /* the first event with samples: they stand for time on the CPU */
};

static const struct charge NO_STACK = {.stack = PK_NONE};

static void begin_life(struct thread *thread, const pk_record *record, uint64_t birth)
{
    *thread =
        (struct thread){thread->key,      record->pid,     record->cpu,          .since = birth,
                        .wait = NO_STACK, .run = NO_STACK, .last_wait = NO_STACK};
}

static struct thread *thread_of(struct offcpu *self, const pk_record *record)
{
    bool added;
    struct thread *thread = pk_table_put(&self->threads, &record->tid, &added);
    if (added)
        begin_life(thread, record, 0);
    thread->pid = record->pid >= 0 ? record->pid : thread->pid;
    return thread;
}

static uint32_t define_event(const pk_host *host, const char *name, uint32_t flags,
                             const char *caveat)
{
    pk_event_record event = {PK_RECORD_HEADER(pk_event_record, PK_RECORD_EVENT), .name = name,
                             .unit = "ns", .description = caveat};
    event.header.flags = flags | (caveat ? PK_EVENT_APPROXIMATE : 0);
    return host->define_event(host, &event);
}

static void activate(struct offcpu *self)
{
    if (self->active || self->is_filtered || !pk_option_integer(self->host, "offcpu"))
        return;
    self->active = true;
    /* Waits are measured, not sampled. Only where the time on a CPU went is a matter of chance. */
    self->off_cpu_event = define_event(self->host, "off-cpu", PK_EVENT_EXACT, NULL);
    self->wall_event = define_event(self->host, "wall", PK_EVENT_EXTENDS_PREVIOUS, NULL);
    self->host->want_samples(self->host, true);
}

static void emit(struct offcpu *self, const struct thread *thread, uint32_t event, struct charge to,
                 uint64_t time, uint64_t weight, uint32_t flags)
{
    pk_sample sample = {
        .header = {sizeof sample, PK_RECORD_SAMPLE, time, thread->pid, thread->key, thread->cpu,
                   .flags = flags | to.flags | (self->joins_wakers ? PK_SAMPLE_JOIN_WAKER : 0)},
        .event = event,
        .stack = to.stack,
        .weight = weight,
        .labels = to.labels,
        .waker = to.waker,
    };
    if (weight && !self->error)
        self->error = pk_emit(self->host, &sample.header);
}

struct wait {
    uint64_t begin;
    uint64_t length;
    uint64_t runnable; /* the part at its end */
    uint32_t flags;    /* PK_SAMPLE_SUM, or 0 */
};

static void charge_wait(struct offcpu *self, const struct thread *thread, struct charge to,
                        struct wait wait)
{
    uint32_t flags = wait.flags | PK_SAMPLE_INTERVAL;
    uint64_t runnable = PK_MIN(wait.runnable, wait.length);
    if (runnable && self->runnable_event == PK_NONE)
        self->runnable_event = define_event(self->host, "runnable", PK_EVENT_EXACT | PK_EVENT_PART,
                                            self->times_wakeups ? NULL : "only after preemption");
    emit(self, thread, self->off_cpu_event, to, wait.begin, wait.length, flags);
    emit(self, thread, self->wall_event, to, wait.begin, wait.length, flags);
    emit(self, thread, self->runnable_event, to, wait.begin + wait.length - runnable, runnable,
         flags);
}

static void charge_run(struct offcpu *self, struct thread *thread, uint64_t time)
{
    uint64_t refund = PK_MIN(thread->overcharged, thread->ran);
    thread->overcharged -= refund;
    emit(self, thread, self->wall_event, thread->run, time, thread->ran - refund, 0);
    thread->ran = 0;
}

static bool is_followed(const struct offcpu *self, const struct thread *thread)
{
    /* Thread 0 is what an idle CPU runs. */
    return self->active && self->observing && thread->key > 0 && !thread->exited;
}

/* Ends the current state. If that is unknown, it was `assumed` since observation began. */
static void end_state(struct offcpu *self, struct thread *thread, uint64_t time, enum state assumed)
{
    if (thread->state == UNKNOWN) {
        thread->state = assumed;
        thread->since = self->has_switches ? PK_MAX(thread->since, self->span_begin) : time;
    }
    uint64_t length = time > thread->since ? time - thread->since : 0;
    if (thread->state == RUNNING) {
        thread->ran += length;
    } else {
        thread->wait.waker = thread->is_preempted ? PREEMPTED : (pk_waker){0};
        charge_wait(self, thread, thread->wait,
                    (struct wait){thread->since, length, thread->is_preempted ? length : 0, 0});
        thread->wait = NO_STACK;
        thread->is_preempted = false;
    }
    thread->since += length;
}

/*
 * The CPU's clock runs on during a switch between two observed threads, with interrupts off, so its
 * samples land on the one that comes. That thread gets the time too. Returns when its wait ended.
 */
static uint64_t take_cpu(struct offcpu *self, struct cpu *cpu, uint64_t time)
{
    uint64_t left_at = cpu->left_at;
    cpu->left_at = 0;
    if (!left_at || time - left_at > LONGEST_SWITCH)
        return time;
    struct thread *left = pk_table_find(&self->threads, &cpu->tid);
    if (left->state != WAITING || left->since != left_at || left->ran < cpu->sampling)
        return left_at;
    left->ran -= cpu->sampling;
    return left->since -= cpu->sampling;
}

static void see_switch(struct offcpu *self, const pk_record *record)
{
    self->has_switches = true;
    activate(self);
    struct thread *thread = thread_of(self, record);
    struct cpu *cpu = pk_table_put(&self->cpus, &record->cpu, NULL);
    bool out = record->flags & PK_SWITCH_OUT;
    uint64_t time = out ? record->time : take_cpu(self, cpu, record->time);
    if (out && record->cpu >= 0)
        *cpu = (struct cpu){cpu->key, record->tid, time,
                            thread->state == LEAVING ? time - thread->since : 0};
    if (!is_followed(self, thread))
        return;
    /* Taking the sample of a switch is still time on the CPU, and the CPU's clock counts it so. */
    if (out && thread->state == LEAVING)
        thread->state = RUNNING;
    end_state(self, thread, time, out ? RUNNING : WAITING);
    thread->state = out ? WAITING : RUNNING;
    thread->is_preempted = out && record->flags & PK_SWITCH_PREEMPTED;
    thread->cpu = record->cpu;
}

/* All the rest of the time since the thread's last record was time on a CPU. */
static void charge_told_wait(struct offcpu *self, struct thread *thread, uint64_t time,
                             struct charge to)
{
    pk_waited told = thread->told;
    thread->told.nanoseconds = 0;
    uint64_t length = PK_MIN(told.nanoseconds, time - PK_MIN(self->span_begin, time));
    if (thread->state != RUNNING)
        end_state(self, thread, time - length, self->unheard_of);
    thread->state = RUNNING;
    end_state(self, thread, time, RUNNING);
    struct charge woken = to;
    woken.waker = wakers_find(&self->wakers, &told);
    charge_wait(self, thread, woken,
                (struct wait){time - length, length, told.runnable,
                              told.flags & PK_WAITED_SUM ? PK_SAMPLE_SUM : 0});
    thread->overcharged += length;
    thread->state = told.flags & PK_WAITED_GOES_ON ? WAITING : RUNNING;
    thread->wait = told.flags & PK_WAITED_GOES_ON ? to : NO_STACK;
}

static void see_waited(struct offcpu *self, const pk_custom_record *record)
{
    if (strcmp(record->type, PK_WAITED) != 0 || record->data.count < sizeof(pk_waited))
        return;
    const pk_waited *told = record->data.rows;
    self->unheard_of = told->flags & PK_WAITED_UNLESS_HEARD_OF ? WAITING : self->unheard_of;
    struct thread *thread = thread_of(self, &record->header);
    thread->wakes = told->flags & PK_WAITED_WAKES ? told->wakeup : (pk_wakeup){0};
    if (!is_followed(self, thread) || told->flags & PK_WAITED_WAKES)
        return;
    if (told->flags & PK_WAITED_RUNS) {
        end_state(self, thread, record->header.time, RUNNING);
        return;
    }
    thread->told = *told;
    thread->cpu = record->header.cpu;
    if (thread->told.flags & PK_WAITED_NO_SAMPLE)
        charge_told_wait(self, thread, record->header.time,
                         thread->told.flags & PK_WAITED_SUM ? thread->last_wait : NO_STACK);
}

static void see_sample(struct offcpu *self, const pk_sample *sample)
{
    struct thread *thread = thread_of(self, &sample->header);
    struct charge charge = {.stack = sample->stack,
                            .flags = sample->header.flags & PK_SAMPLE_JOINED,
                            .labels = sample->labels};
    uint32_t flags = self->host->event(self->host, sample->event)->flags;
    if (flags & PK_EVENT_WAKEUP) {
        wakers_add(&self->wakers, thread->wakes, sample);
        thread->wakes.sleeper = 0;
        return;
    }
    bool leaves = flags & PK_EVENT_SWITCH_OUT;
    if (flags & PK_EVENT_TRACED || (!leaves && sample->event > self->running_event))
        return;
    self->running_event = leaves ? self->running_event : sample->event;
    /* An interrupt can still take a sample between the sample of a switch and its record. */
    if (!is_followed(self, thread) || (!leaves && self->has_switches && thread->state == LEAVING))
        return;
    if (leaves && thread->told.nanoseconds) {
        charge_told_wait(self, thread, sample->header.time, thread->last_wait = charge);
        return;
    }
    end_state(self, thread, sample->header.time, self->unheard_of);
    thread->state = leaves ? LEAVING : RUNNING;
    thread->cpu = sample->header.cpu;
    *(leaves ? &thread->wait : &thread->run) = charge;
    if (!leaves)
        charge_run(self, thread, sample->header.time);
}

/* Charges all that is open of a thread's time. */
static void close_thread(struct offcpu *self, struct thread *thread, uint64_t time,
                         enum state assumed)
{
    if (!is_followed(self, thread))
        return;
    end_state(self, thread, time, assumed);
    charge_run(self, thread, time);
    thread->state = UNKNOWN;
}

static void see_span(struct offcpu *self, const pk_span_record *span)
{
    if (span->flags & PK_SPAN_END) {
        PK_EACH (thread, &self->threads)
            close_thread(self, thread, PK_MAX(span->time, self->span_begin), WAITING);
        self->observing = false;
        return;
    }
    self->span_begin = self->observing ? self->span_begin : span->time;
    self->observing = true;
    /* Our own collectors ask for switch records, so their absence means that nothing ran. */
    self->has_switches |= self->active && !(span->flags & PK_SPAN_IMPLIED);
}

static void begin_source(struct offcpu *self)
{
    pk_table_clear(&self->threads);
    pk_table_clear(&self->cpus);
    pk_table_clear(&self->wakers.wakeups);
    *self = (struct offcpu){.host = self->host,
                            .joins_wakers = self->joins_wakers,
                            .has_wakers = self->has_wakers,
                            .runnable_event = PK_NONE,
                            .running_event = PK_NONE,
                            .unheard_of = RUNNING};
    self->host->want_samples(self->host, false);
}

/* The id under which a thread began its exec gets no record of an exit. */
static void end_other_threads(struct offcpu *self, const pk_record *exec)
{
    PK_EACH (thread, &self->threads) {
        if (thread->pid == exec->pid && !thread->exited) {
            close_thread(self, thread, exec->time, RUNNING);
            thread->exited = true;
        }
    }
}

static void see_thread_change(struct offcpu *self, const pk_record *record)
{
    struct thread *thread = thread_of(self, record);
    /* A thread that execs takes over the id of the main thread, which exited before it. */
    bool is_born = record->kind == PK_RECORD_FORK
                       ? !(record->flags & PK_FORK_EXISTING)
                       : record->kind == PK_RECORD_THREAD_NAME && record->flags & PK_THREAD_EXEC &&
                             thread->exited;
    if (is_born && record->kind == PK_RECORD_THREAD_NAME)
        end_other_threads(self, record);
    if (is_born)
        begin_life(thread, record, record->time);
    if (record->kind == PK_RECORD_EXIT) {
        close_thread(self, thread, record->time, self->unheard_of);
        thread->exited = true;
    }
}

static pk_error *see_record(void *instance, pk_record *record, uint32_t *drop)
{
    (void)drop;
    struct offcpu *self = instance;
    switch (record->kind) {
    case PK_RECORD_SAMPLE:
        see_sample(self, (const pk_sample *)record);
        break;
    case PK_RECORD_SWITCH:
        see_switch(self, record);
        break;
    case PK_RECORD_CUSTOM:
        see_waited(self, (const pk_custom_record *)record);
        break;
    case PK_RECORD_FORK:
    case PK_RECORD_THREAD_NAME:
    case PK_RECORD_EXIT:
        see_thread_change(self, record);
        break;
    case PK_RECORD_SPAN:
        see_span(self, record);
        break;
    case PK_RECORD_SOURCE:
        begin_source(self);
        break;
    case PK_RECORD_PROPERTY:
        self->is_filtered |= pk_is_untimed_or_filtered(record);
        break;
    case PK_RECORD_EVENT:
        if (record->flags & PK_EVENT_SWITCH_OUT)
            activate(self);
        self->times_wakeups |= (record->flags & PK_EVENT_WAKEUP) != 0;
        self->has_wakers |= self->times_wakeups && !self->is_filtered;
        break;
    default:
        break;
    }
    return PK_TAKE(self->error);
}

static pk_error *warn_of_unknown_wakers(void *instance, const pk_draft *draft)
{
    const struct offcpu *self = instance;
    if (self->joins_wakers && !self->has_wakers && !(draft->flags & PK_DRAFT_SNAPSHOT))
        pk_log(self->host, PK_LOG_WARNING,
               "this profile does not say who woke its threads; that needs `record --offcpu` with "
               "the sampler bpf, and a recording that is neither filtered nor summed");
    return NULL;
}

static pk_error *create(const pk_host *host, void **instance)
{
    struct offcpu *self = *instance = PK_NEW(struct offcpu);
    self->host = host;
    self->joins_wakers = pk_option_integer(host, "wakers");
    return NULL;
}

static void destroy(void *instance)
{
    struct offcpu *self = instance;
    pk_table_clear(&self->threads);
    pk_table_clear(&self->cpus);
    pk_table_clear(&self->wakers.wakeups);
    free(self);
}

static const pk_option OPTIONS[] = {
    {.name = "offcpu",
     .type = PK_OPTION_BOOL,
     .default_value = "true",
     .help = "Derive the events off-cpu, wall and runnable from context switches"},
    {.name = "wakers",
     .type = PK_OPTION_BOOL,
     .help = "Continue the stack of each wait with who ended it, and with that thread's stack"},
};

static const pk_processor PROCESSOR = {
    .size = sizeof(pk_processor),
    .flags = PK_PROCESSOR_VIEW | PK_PROCESSOR_ASKS_FOR_SAMPLES,
    .record = see_record,
    .report = warn_of_unknown_wakers,
};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_PROCESSOR,
    .priority = 800,
    .name = "offcpu",
    .summary = "Derives off-CPU and wall time from context switches",
    .options = PK_ARRAY(OPTIONS),
    .create = create,
    .destroy = destroy,
    .processor = &PROCESSOR,
};
