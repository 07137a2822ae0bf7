/*
 * The sampler `bpf`. perf_event still takes each sample, but a BPF program runs first, and copies
 * as much of the thread's stacks as is in use. Each file of this folder uses only those before it:
 *
 *     protocol                       what the programs and the plugin tell each other
 *     copy, waits, wakers, sampler   the programs (*.bpf.*)
 *     program, kernel_code           loading them, and what they must know of the kernel
 *     pieces, waits, sleepers        from what they send to records
 *     plugin                         the hooks of the perf_event engine
 */
#include "base/text.h"
#include "kernel_code.h"
#include "perf_event/access.h"
#include "perf_event/hooks.h"
#include "perf_event/plan.h"
#include "pieces.h"
#include "ptrace/sleepers.h"
#include "sampler/recipes.h"
#include "sampler/sampler.h"
#include "sleepers.h"
#include "waits.h"

#include <profkit/plugin.h>
#include <sys/random.h>

#define USUAL_COPY_SIZE (32 << 10)
#define LEAST_RING_SIZE (8 << 20)

struct sampler {
    pk_engine *engine;
    const pk_target *target;
    pk_sampler_hooks hooks;
    struct program program;
    bool times_waits;
    uint32_t wait_event;
    uint32_t piece_request;
    PK_TABLE(struct { uint64_t key; }) piece_ids;
    assemblies assemblies;
    struct probe_code probe;
    uint64_t thinned; /* samples that stand for several periods */
};

/* The start of a record of `piece_attr`. */
struct piece_record {
    struct perf_event_header header;
    uint64_t id;
    int32_t pid, tid;
    uint64_t time;
    uint32_t cpu, reserved;
    uint32_t size;
    uint8_t data[];
};

/* The engine numbers its own events from 0, and adds one for switches. */
static uint32_t wakeup_event(const struct sampler *self)
{
    return self->engine->sampled.list.count + 1 + self->engine->counted.list.count;
}

/* ---- The engine's hooks ---- */

static void make_output(pk_request *request)
{
    request->attr.type = PERF_TYPE_SOFTWARE;
    request->attr.config = PERF_COUNT_SW_BPF_OUTPUT;
    request->attr.sample_type |= PERF_SAMPLE_RAW;
    request->attr.sample_period = 1;
    request->system_only = request->always_on = true;
    request->group = PK_NONE;
    request->cpus = NULL;
}

static void change_requests(void *instance, pk_attachment *samples)
{
    struct sampler *self = instance;
    uint32_t kept = 0;
    self->wait_event = PK_NONE;
    PK_EACH (request, &samples->requests) {
        struct perf_event_attr *attr = &request->attr;
        if (self->times_waits && pk_counts_switches(attr)) {
            make_output(request);
            self->wait_event = request->event;
        } else if (attr->sample_stack_user) {
            request->program = program_fd(&self->program, "on_sample");
        }
        attr->sample_type &= ~(uint64_t)PERF_SAMPLE_STACK_USER;
        attr->sample_stack_user = 0;
        if (!self->times_waits || !attr->context_switch)
            samples->requests.rows[kept++] = *request;
    }
    samples->requests.count = self->piece_request = kept;

    struct perf_event_attr attr = pk_dummy_attr(self->target->clock);
    attr.sample_type =
        PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU;
    attr.sample_id_all = 1;
    pk_request_helper(samples, "stacks", &attr);
    make_output(&samples->requests.rows[kept]);
}

static pk_error *connect_outputs(void *instance, const pk_attachment *samples, size_t ring_size)
{
    struct sampler *self = instance;
    self->program.settings.send_limit = ring_size / 2;
    pk_error *error = program_update(&self->program);
    PK_EACH (handle, &samples->handles) {
        bool is_for_pieces = handle->request == self->piece_request;
        if (is_for_pieces)
            pk_table_put(&self->piece_ids, &(uint64_t){pk_handle_id(handle)}, NULL);
        if (!error && pk_handle_request(samples, handle)->system_only)
            error =
                pk_bpf_put(self->program.object, is_for_pieces ? "piece_outputs" : "wait_outputs",
                           (uint32_t)handle->cpu, &handle->fd);
    }
    return error;
}

static bool take_piece(void *instance, const struct perf_event_header *header)
{
    struct sampler *self = instance;
    /* Such a record ends in its CPU and its id. */
    if (header->type == PERF_RECORD_LOST)
        pieces_forget(&self->assemblies,
                      ((const uint32_t *)header)[header->size / sizeof(uint32_t) - 4]);
    const struct piece_record *record = (const struct piece_record *)header;
    if (header->type != PERF_RECORD_SAMPLE || !pk_table_find(&self->piece_ids, &record->id))
        return false;
    pieces_add(&self->assemblies, record->cpu, record->tid,
               pk_cursor_over(record->data, record->size, 0));
    return true;
}

static enum pk_sample_fate complete_wait(struct sampler *self, pk_raw_sample_record *sample,
                                         pk_batch *batch)
{
    struct wait_record record;
    memcpy(&record, sample->payload.rows, sizeof record);
    sample->payload.count = 0;
    /* A timer's sample may come between the end of a wait and its record. */
    int32_t clock = self->target->clock;
    sample->header.time =
        record.ended_at + (clock == CLOCK_MONOTONIC ? 0 : pk_now(clock) - pk_now(CLOCK_MONOTONIC));
    if (record.kind == WAIT_REST || record.kind == WAIT_LEFT) {
        waits_add_rest(batch, &sample->header, record.waits, record.kind == WAIT_LEFT);
        return PK_SAMPLE_DROPPED;
    }
    pieces_complete(&self->assemblies, CHANNEL_WAITS, sample);
    waits_add_record(batch, &sample->header, &record);
    bool wakes = record.kind == WAIT_WAKES;
    if (wakes || !self->program.uses_kprobe)
        kernel_code_trim(&self->probe, &sample->kernel_stack);
    sample->event = wakes ? wakeup_event(self) : sample->event;
    sample->weight = wakes ? 1 : record.waits.switches;
    return PK_SAMPLE_KEPT;
}

static enum pk_sample_fate complete_sample(void *instance, pk_raw_sample_record *sample,
                                           pk_batch *batch)
{
    struct sampler *self = instance;
    if (sample->event == self->wait_event)
        return complete_wait(self, sample, batch);
    if (!self->program.settings.stack_limit)
        return PK_SAMPLE_KEPT;
    uint32_t periods = pieces_complete(&self->assemblies, CHANNEL_SAMPLES, sample);
    sample->weight *= periods;
    self->thinned += periods > 1;
    return periods ? PK_SAMPLE_KEPT : PK_SAMPLE_LOST;
}

/* ---- The sampler's calls ---- */

/* A program of theirs would run for every profiler's hits, and could not reach the sample. */
static pk_error *check_events(const pk_events *events)
{
    PK_EACH (event, &events->list)
        PK_EACH (encoding, &event->encodings)
            if (encoding->attr.type == PERF_TYPE_TRACEPOINT ||
                pk_same_text(encoding->pmu, "uprobe") || pk_same_text(encoding->pmu, "kprobe"))
                return pk_fail(
                    "it cannot take the stacks of %s, or of other tracepoints and probes; "
                    "--sampler perf can",
                    event->name);
    return NULL;
}

/* False if the programs cannot tell the target's threads, so that perf_event must see each switch.
 */
static bool describe_target(struct sampler *self)
{
    const pk_target *target = self->target;
    struct settings *settings = &self->program.settings;
    settings->is_held = target->flags & PK_TARGET_LAUNCHED && !(target->flags & PK_TARGET_PAUSED);
    return pk_bpf_describe_target(target, self->engine->sampling.no_inherit, &settings->target) &&
           !target->cpus.count;
}

static pk_error *load_with_waits(struct sampler *self)
{
    kernel_code_find(&self->probe, &self->program.settings);
    return program_load(&self->program, pk_bpf_room_for_ids(self->target))
               ?: pk_bpf_put_ids(self->program.object, self->target);
}

static pk_error *load(struct sampler *self)
{
    if (self->engine->sampling.offcpu && describe_target(self)) {
        pk_error *error = load_with_waits(self);
        if ((self->times_waits = !error) || !self->program.settings.stack_limit)
            return error;
        pk_error_destroy(error);
        program_unload(&self->program);
    }
    return program_load(&self->program, 0);
}

static void destroy(void *instance)
{
    struct sampler *self = instance;
    self->engine->sampling.hooks = NULL;
    if (self->engine->sampling.recipes)
        self->engine->sampling.recipes->listeners[PK_KEEPER_SAMPLER].changed = NULL;
    program_unload(&self->program);
    pieces_clear(&self->assemblies);
    pk_table_clear(&self->piece_ids);
    free(self);
}

static pk_error *prepare(pk_engine *engine, const pk_target *target, void **instance)
{
    struct sampler *self = PK_NEW(struct sampler);
    self->engine = engine;
    self->target = target;
    self->hooks = (pk_sampler_hooks){
        self,       USUAL_COPY_SIZE, LEAST_RING_SIZE, change_requests, connect_outputs,
        take_piece, complete_sample};
    struct settings *settings = &self->program.settings;
    settings->stack_limit =
        engine->sampling.stacks == PK_STACKS_DWARF ? engine->sampling.stack_size : 0;
    getentropy(&settings->hash_seed, sizeof settings->hash_seed);
    pk_error *error = check_events(&engine->sampled);
    if (error || (error = load(self)))
        destroy(self);
    else
        *instance = self;
    return error;
}

static pk_error *define_wakeups(const struct sampler *self)
{
    if (!self->program.settings.knows_contexts)
        pk_log(self->engine->host, PK_LOG_NOTICE,
               "wakers are not recorded: /proc/kallsyms hides the addresses that tell a thread "
               "from an interrupt");
    pk_event_record event = {PK_RECORD_HEADER(pk_event_record, PK_RECORD_EVENT),
                             .event = wakeup_event(self), .name = "wakeups", .unit = "count",
                             .description = "only those whose stacks were taken"};
    event.header.flags = PK_EVENT_SAMPLED | PK_EVENT_WAKEUP | PK_EVENT_APPROXIMATE;
    return pk_emit(self->engine->host, &event.header);
}

static pk_error *open_engine(void *instance)
{
    struct sampler *self = instance;
    if (self->engine->sampling.offcpu && !self->times_waits)
        pk_log(self->engine->host, PK_LOG_NOTICE,
               "every switch is sampled, which slows a target that switches often: the kernel sums "
               "short waits only with Linux 6.16 or kprobes, without -C, and not for cgroup v1");
    self->engine->sampling.hooks = &self->hooks;
    pk_recipes *recipes = self->engine->sampling.recipes;
    if (recipes) {
        recipes->listeners[PK_KEEPER_SAMPLER] =
            (pk_recipe_listener){program_set_recipe, &self->program};
        recipes->is_followed = true;
    }
    pk_error *error = pk_engine_open(self->engine, self->target);
    return error || !self->times_waits ? error : define_wakeups(self);
}

static struct sleepers_request request_of(const struct sampler *self)
{
    const pk_sampling *sampling = &self->engine->sampling;
    return (struct sleepers_request){self->engine->host,   &self->program,
                                     self->wait_event,     self->target->clock,
                                     sampling->stack_size, sampling->stacks != PK_STACKS_NONE,
                                     sampling->recipes};
}

static pk_error *start(void *instance)
{
    struct sampler *self = instance;
    if (!self->times_waits)
        return pk_start_with_sleepers(self->engine, self->target);
    struct sleepers_request request = request_of(self);
    self->program.settings.times_waits = true;
    pk_error *error = program_update(&self->program);
    return error || (error = sleepers_begin(&request)) ? error : pk_engine_start(self->engine);
}

static pk_error *stop(void *instance)
{
    struct sampler *self = instance;
    struct sleepers_request request = request_of(self);
    self->program.settings.times_waits = self->program.settings.is_held = false;
    pk_error *error = program_update(&self->program);
    if (!error)
        error = pk_engine_stop(self->engine);
    return error || !self->times_waits ? error : sleepers_emit(&request);
}

static pk_error *finish(void *instance)
{
    struct sampler *self = instance;
    pk_error *error = pk_engine_finish(self->engine);
    if (self->thinned)
        pk_log(self->engine->host, PK_LOG_NOTICE,
               "very deep stacks were sampled less often, to spare the target: %s samples "
               "weigh several periods each",
               pk_grouped(self->thinned).text);
    return error;
}

static const pk_sampler_calls CALLS = {.size = sizeof CALLS,
                                       .prepare = prepare,
                                       .open = open_engine,
                                       .start = start,
                                       .stop = stop,
                                       .finish = finish,
                                       .destroy = destroy};
static const pk_extension EXTENSIONS[] = {{PK_SAMPLER, &CALLS}};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_COLLECTOR,
    .name = "sampler-bpf",
    .summary = "For the collector sample: copies whole stacks, and times waits, with BPF",
    .extensions = PK_ARRAY(EXTENSIONS),
};
