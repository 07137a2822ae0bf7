#include "perf_event/sampler.h"

#include "perf_event/access.h"
#include "perf_event/cpu_limit.h"
#include "perf_event/drain.h"
#include "perf_event/multiplexing.h"
#include "perf_event/plan.h"
#include "perf_event/quiet.h"
#include "perf_event/relay.h"

#include <errno.h>
#include <sys/resource.h>

enum {
    RING_FILLS_PER_SECOND = 10,
    RING_WAKINGS_PER_FILL = 4,
    USUAL_RING_MINIMUM = 512 << 10,
    USUAL_RING_MAXIMUM = 32 << 20,
    USUAL_RINGS_TOTAL = 512 << 20,
    TRACKING_RING_MINIMUM = 16 << 10, /* a mapping's path may take 4 KiB */
    TRACKING_RING_MAXIMUM = 256 << 10,
    RING_MINIMUM = 16 << 10,
    SAMPLE_OVERHEAD = 1024, /* beside its stack copy: registers and a call chain */
    UNKNOWN_RATE = 2000     /* samples a second and CPU, for an event with a fixed period */
};

#define LOSS_CHECK_INTERVAL PK_SECOND

struct pk_sampler {
    const pk_host *host;
    pk_events *events;
    pk_sampling sampling;
    pk_attachment samples;
    pk_attachment tracker; /* stays on during pauses, or later samples could not be placed */
    pk_drain drain;
    pk_quieting quieting;
    pk_cpu_limit limit;
    pk_relay relay;
    pk_bytes records;
    pk_numbers losses; /* those emitted so far, by stream: the tracker's, then the samples' */
    uint64_t losses_checked_at;
};

/* ---- Rings ---- */

static size_t power_of_two_from(uint64_t size)
{
    size_t power = (size_t)getpagesize();
    while (power < size)
        power *= 2;
    return power;
}

/* The kernel sets aside the whole size of a stack copy, however little of it is used. */
static size_t suitable_ring_size(const pk_sampler *self, uint32_t cpus)
{
    const pk_sampler_hooks *hooks = self->sampling.hooks;
    uint64_t per_second = 0;
    PK_EACH (request, &self->samples.requests)
        if (request->step <= 1)
            per_second += ((hooks && request->program ? hooks->usual_copy_size
                                                      : request->attr.sample_stack_user) +
                           SAMPLE_OVERHEAD) *
                          (request->attr.freq ? request->attr.sample_freq : UNKNOWN_RATE);
    size_t size = power_of_two_from(PK_MIN(per_second / RING_FILLS_PER_SECOND, USUAL_RING_MAXIMUM));
    size = PK_MAX(size, hooks ? hooks->least_ring_size : 0);
    while (size * cpus > USUAL_RINGS_TOTAL)
        size /= 2;
    return PK_MAX(size, USUAL_RING_MINIMUM);
}

static int try_sizes(pk_sampler *self, size_t size, size_t tracking, const pk_ids *sampled,
                     const pk_ids *tracked)
{
    pk_drain *drain = &self->drain;
    pk_rings_clear(&drain->samples);
    pk_rings_clear(&drain->tracking);
    pk_ring_shape for_samples = {size, size / RING_WAKINGS_PER_FILL, drain->clock};
    pk_ring_shape for_tracking = {power_of_two_from(tracking), 1, drain->clock};
    int refusal = pk_rings_add(&drain->tracking, for_tracking, tracked);
    return refusal ? refusal : pk_rings_add(&drain->samples, for_samples, sampled);
}

/*
 * By default the kernel lets a user lock 512 KiB for each CPU, and charges the rest to `ulimit -l`.
 * With many CPUs little of that is left for each. The tracking ring then gives way, since it is
 * emptied at every record and the other holds only a few samples.
 */
static int try_rings(pk_sampler *self, size_t size, const pk_ids *sampled, const pk_ids *tracked)
{
    size_t tracking = PK_MIN(PK_MAX(size / 4, TRACKING_RING_MINIMUM), TRACKING_RING_MAXIMUM);
    int refusal;
    while ((refusal = try_sizes(self, size, tracking, sampled, tracked)) == ENOMEM &&
           size == USUAL_RING_MINIMUM && tracking > TRACKING_RING_MINIMUM)
        tracking /= 2;
    return refusal;
}

static pk_error *open_rings(pk_sampler *self)
{
    const pk_target *target = self->samples.target;
    PK_AUTO_VECTOR pk_ids sampled = {0};
    PK_AUTO_VECTOR pk_ids tracked = {0};
    pk_error *error;
    if ((error = pk_target_cpus(target, false, &sampled)) ||
        (error = pk_target_cpus(target, true, &tracked)))
        return error;

    size_t least = power_of_two_from(PK_MAX(2 * self->drain.stack_size, RING_MINIMUM));
    size_t wanted = self->sampling.ring_size ? power_of_two_from(self->sampling.ring_size)
                                             : suitable_ring_size(self, sampled.count);
    size_t size = wanted = PK_MAX(wanted, least);
    uint64_t lockable = pk_raise_limit(RLIMIT_MEMLOCK);
    int refusal;
    while ((refusal = try_rings(self, size, &sampled, &tracked)) == ENOMEM && size > least)
        size /= 2;
    if (refusal && refusal != ENOMEM)
        return pk_explain_refusal(refusal, &self->tracker.requests.rows[0].attr, 0);
    if (size == wanted && !refusal)
        return NULL;

    PK_AUTO_FREE char *limits =
        pk_format("raise `ulimit -l` (it is %s) or the sysctl kernel.perf_event_mlock_kb, which "
                  "all of a user's profilers share",
                  lockable == RLIM_INFINITY ? "unlimited" : pk_byte_size(lockable).text);
    if (refusal)
        return pk_fail("cannot lock the memory for rings of even %s for each CPU: %s",
                       pk_byte_size(size).text, limits);
    /* The default size is generous, so a small cut needs no notice. */
    bool matters = self->sampling.ring_size || size < wanted / RING_WAKINGS_PER_FILL;
    pk_log(self->host, matters ? PK_LOG_NOTICE : PK_LOG_INFO,
           "rings are shrunk from %s to %s for each CPU, to fit in locked memory, and hold about "
           "%zu samples. If some are "
           "lost, %s%s",
           pk_byte_size(wanted).text, pk_byte_size(size).text,
           size / (self->drain.stack_size + SAMPLE_OVERHEAD),
           self->drain.stack_size ? "lower --stack-size, or " : "", limits);
    return NULL;
}

/* ---- Losses ---- */

static bool has_overflowed(const pk_sampler *self)
{
    PK_EACH (ring, &self->drain.samples)
        if (ring->was_full)
            return true;
    return self->relay.saw_loss;
}

/*
 * PERF_RECORD_LOST names whichever event writes next, and never comes if none does. The counts of
 * PERF_FORMAT_LOST are exact for each event, so those are used.
 */
static pk_error *emit_losses_of(pk_sampler *self, const pk_attachment *attachment,
                                uint32_t first_stream)
{
    uint64_t *emitted = self->losses.rows + first_stream;
    PK_AUTO_FREE uint64_t *totals = pk_allocate(attachment->requests.count, sizeof *totals);
    PK_EACH (handle, &attachment->handles)
        totals[handle->request] += pk_handle_read(attachment, handle).lost;
    for (uint32_t i = 0; i < attachment->requests.count; i++) {
        uint32_t event = attachment->requests.rows[i].event;
        const pk_perf_ticks *ticks = &self->relay.decoder.streams.rows[first_stream + i].ticks;
        totals[i] -= pk_perf_ticks_missed(ticks, totals[i], has_overflowed(self));
        if (totals[i] <= emitted[i])
            continue;
        pk_loss_record loss = {.header = PK_RECORD_HEADER(pk_loss_record, PK_RECORD_LOSS),
                               .event = event,
                               .lost = totals[i] - emitted[i]};
        loss.header.time = pk_now(self->drain.clock);
        emitted[i] = totals[i];
        pk_error *error = pk_emit(self->host, &loss.header);
        if (error)
            return error;
    }
    return NULL;
}

static pk_error *emit_losses(pk_sampler *self)
{
    if (!self->relay.kernel_counts_losses)
        return NULL;
    self->relay.losses_are_new = false;
    self->losses_checked_at = pk_now(CLOCK_MONOTONIC);
    pk_fill(&self->losses, self->relay.decoder.streams.count);
    pk_error *error = emit_losses_of(self, &self->samples, self->tracker.requests.count);
    return error ? error : emit_losses_of(self, &self->tracker, 0);
}

static bool has_lost_any(const pk_sampler *self)
{
    PK_EACH (lost, &self->losses)
        if (*lost)
            return true;
    return self->relay.saw_loss;
}

/* ---- Opening, starting and stopping ---- */

/* A hook's requests are open on every CPU, whatever has become of the target. */
static bool has_target(const pk_sampler *self)
{
    const pk_attachment *samples = &self->samples;
    return samples->handles.count && self->tracker.handles.count &&
           (samples->requests.rows[0].system_only ||
            !pk_handle_request(samples, &samples->handles.rows[0])->system_only);
}

/* The tracker comes first, so whatever is sampled is either described from /proc or tracked. */
static pk_error *open_all(pk_sampler *self, const pk_events *events)
{
    pk_raise_limit(RLIMIT_NOFILE); /* each CPU's rings take two */
    struct perf_event_attr tracker = pk_tracker_attr(self->drain.clock);
    tracker.mmap = tracker.mmap2 = 1;
    pk_request_helper(&self->tracker, "tracker", &tracker);

    pk_error *error = pk_plan_sampling(&self->samples, events, &self->sampling);
    if (!error && self->sampling.cpu_limit > 0)
        pk_cpu_limit_plan(&self->limit, self->sampling.cpu_limit, &self->samples,
                          self->sampling.offcpu);
    const pk_sampler_hooks *hooks = self->sampling.hooks;
    if (!error && hooks)
        hooks->change_requests(hooks->self, &self->samples);
    self->tracker.later_requests = self->samples.requests.count;
    if (error || (error = open_rings(self)) || (error = pk_attachment_open(&self->tracker)) ||
        (error = pk_rings_route(&self->drain.tracking, &self->tracker)) ||
        (error = pk_attachment_open(&self->samples)) ||
        (error = pk_rings_route(&self->drain.samples, &self->samples)))
        return error;
    if (!has_target(self))
        return pk_fail("the target has ended, or runs on no CPU that has these events");
    if (hooks &&
        (error = hooks->opened(hooks->self, &self->samples, self->drain.samples.rows[0].size)))
        return error;

    pk_relay_init(&self->relay, self->host, &self->samples, &self->tracker);
    self->relay.hooks = hooks;
    self->relay.decoder.copies_come_apart = hooks;
    error = pk_relay_describe(&self->relay, &self->drain.files);
    return error ? error : pk_drain_start(&self->drain);
}

pk_error *pk_sampler_open(pk_events *events, const pk_sampling *sampling, const pk_target *target,
                          pk_sampler **opened)
{
    pk_sampler *self = PK_NEW(pk_sampler);
    self->host = events->host;
    self->events = events;
    self->sampling = *sampling;
    uint32_t stack_size = sampling->stack_size ? sampling->stack_size : PK_DEFAULT_STACK_SIZE;
    self->sampling.stack_size = PK_MIN((stack_size + 7) & ~7U, PK_STACK_SIZE_LIMIT);
    self->samples = (pk_attachment){.target = target, .per_cpu = true, .may_repeat = true};
    self->tracker = (pk_attachment){.target = target,
                                    .per_cpu = true,
                                    .whole_processes = true,
                                    .may_repeat = true,
                                    .always_on = true};
    self->drain.clock = target->clock;
    self->drain.recipes = sampling->recipes;
    self->drain.stack_size =
        sampling->stacks == PK_STACKS_DWARF && !sampling->hooks ? self->sampling.stack_size : 0;

    pk_error *error = open_all(self, events);
    if (error)
        pk_sampler_destroy(PK_TAKE(self));
    *opened = self;
    return error;
}

pk_error *pk_sampler_start(pk_sampler *sampler)
{
    pk_cpu_limit_start(&sampler->limit);
    return pk_attachment_enable(&sampler->samples);
}

int32_t pk_sampler_descriptor(const pk_sampler *sampler)
{
    return sampler->drain.ready;
}

static pk_error *relay_queue(pk_sampler *sampler)
{
    pk_drain_take(&sampler->drain, &sampler->records);
    if (sampler->drain.running)
        pk_quieting_update(&sampler->quieting, &sampler->drain, &sampler->tracker,
                           &sampler->records);
    pk_error *error = pk_relay_records(&sampler->relay, &sampler->records);
    if (!error && sampler->relay.losses_are_new &&
        pk_now(CLOCK_MONOTONIC) - sampler->losses_checked_at >= LOSS_CHECK_INTERVAL)
        error = emit_losses(sampler);
    return error;
}

/* The sooner a runtime's frames are read, the fewer have changed. */
static void watch_samples(pk_sampler *self)
{
    const pk_recipes *recipes = self->sampling.recipes;
    if (!self->drain.watches_samples && recipes && recipes->count && !recipes->is_followed &&
        pk_target_is_threads(self->samples.target))
        PK_EACH (handle, &self->samples.handles)
            pk_drain_watch(&self->drain, handle->fd);
}

pk_error *pk_sampler_read(pk_sampler *sampler)
{
    watch_samples(sampler);
    pk_held_files_release(&sampler->drain.files);
    pk_held_files_release(&sampler->relay.joined_files);
    return relay_queue(sampler) ?: pk_cpu_limit_update(&sampler->limit, &sampler->samples);
}

pk_error *pk_sampler_stop(pk_sampler *sampler)
{
    pk_cpu_limit_stop(&sampler->limit, &sampler->samples);
    return pk_attachment_disable(&sampler->samples);
}

pk_error *pk_sampler_finish(pk_sampler *sampler)
{
    /* A tracker that went on while the last records are handled would count losses. */
    pk_error *error = pk_attachment_disable(&sampler->tracker);
    pk_drain_end(&sampler->drain);
    if (!error && !(error = relay_queue(sampler)))
        error = emit_losses(sampler);
    PK_EACH (stream, &sampler->relay.decoder.streams)
        pk_perf_ticks_explain(&stream->ticks, sampler->host);
    if (!has_lost_any(sampler))
        pk_coverage_warn(&sampler->relay.coverage, &sampler->samples, sampler->host);
    pk_cpu_limit_explain(&sampler->limit, sampler->host);
    pk_warn_of_sampled_turns(&sampler->samples, sampler->events);
    pk_held_files_warn(&sampler->drain.files, sampler->host);
    pk_held_files_warn(&sampler->relay.joined_files, sampler->host);
    pk_sampler_destroy(sampler);
    return error;
}

void pk_sampler_destroy(pk_sampler *sampler)
{
    if (!sampler)
        return;
    pk_attachment_clear(&sampler->samples);
    pk_attachment_clear(&sampler->tracker);
    pk_drain_clear(&sampler->drain);
    pk_relay_clear(&sampler->relay);
    pk_table_clear(&sampler->quieting.trackers);
    pk_vector_clear(&sampler->records);
    pk_vector_clear(&sampler->losses);
    free(sampler);
}
