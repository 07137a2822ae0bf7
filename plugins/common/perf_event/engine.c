#include "perf_event/engine.h"

#include "events/definitions.h"
#include "perf_event/access.h"
#include "perf_event/counter.h"
#include "perf_event/sampler.h"

pk_engine *pk_engine_create(const pk_host *host, const char *pmu)
{
    pk_engine *self = PK_NEW(pk_engine);
    *self = (pk_engine){.host = host,
                        .sampled = {.host = host, .pmu = pmu, .sampling = true},
                        .counted = {.host = host, .pmu = pmu}};
    return self;
}

pk_error *pk_engine_hand_over(pk_engine *engine, pk_error *error, void **self)
{
    if (error)
        pk_engine_destroy(engine);
    else
        *self = engine;
    return error;
}

static pk_error *emit_metrics(pk_engine *self)
{
    PK_AUTO_VECTOR pk_metric_records metrics = {0};
    pk_events_metrics(&self->sampled, &metrics);
    uint32_t sampled = metrics.count;
    pk_events_metrics(&self->counted, &metrics);
    pk_error *error = NULL;
    for (uint32_t i = 0; !error && i < metrics.count; i++) {
        const pk_metric_record *metric = &metrics.rows[i];
        if (i < sampled ||
            !pk_counter_levels_differ(self->counter, metric->numerator, metric->denominator))
            error = pk_emit(self->host, &metric->header);
    }
    return error;
}

static pk_error *open_both(pk_engine *self, const pk_target *target)
{
    uint32_t sampled = self->sampled.list.count;
    if (!sampled && !self->counted.list.count)
        return pk_fail("it has no event to sample or count");
    pk_error *error = pk_replace_unavailable_samples(&self->sampled);
    if (!error && sampled)
        error = pk_sampler_open(&self->sampled, &self->sampling, target, &self->sampler);
    if (error || !self->counted.list.count)
        return error;
    /* The stacks of waits may take one more number. */
    uint32_t first_event = sampled + (sampled && self->sampling.offcpu);
    return pk_counter_open(&self->counted, &self->counting, first_event, target, &self->counter);
}

static void close_both(pk_engine *self)
{
    pk_sampler_destroy(PK_TAKE(self->sampler));
    pk_counter_destroy(PK_TAKE(self->counter));
}

pk_error *pk_engine_open(void *engine, const pk_target *target)
{
    pk_engine *self = engine;
    pk_error *error = open_both(self, target);
    if (!error)
        error = pk_events_emit_tables(pk_events_tables(&self->counted) ? &self->counted
                                                                       : &self->sampled);
    if (!error && !self->no_metrics)
        error = emit_metrics(self);
    if (error)
        close_both(self);
    return error;
}

pk_error *pk_engine_start(void *engine)
{
    pk_engine *self = engine;
    pk_error *error = self->sampler ? pk_sampler_start(self->sampler) : NULL;
    return error || !self->counter ? error : pk_counter_start(self->counter);
}

/* A sampler's is ready often enough for a counter too. */
int32_t pk_engine_descriptor(void *engine)
{
    pk_engine *self = engine;
    return self->sampler ? pk_sampler_descriptor(self->sampler)
                         : pk_counter_descriptor(self->counter);
}

pk_error *pk_engine_read(void *engine, uint32_t *finished)
{
    pk_engine *self = engine;
    *finished = 0;
    pk_error *error = self->sampler ? pk_sampler_read(self->sampler) : NULL;
    return error || !self->counter ? error : pk_counter_read(self->counter);
}

pk_error *pk_engine_stop(void *engine)
{
    pk_engine *self = engine;
    pk_error *error = self->counter ? pk_counter_stop(self->counter) : NULL;
    return error || !self->sampler ? error : pk_sampler_stop(self->sampler);
}

pk_error *pk_engine_finish(void *engine)
{
    pk_engine *self = engine;
    pk_error *error = self->sampler ? pk_sampler_finish(PK_TAKE(self->sampler)) : NULL;
    if (!error && self->counter)
        error = pk_counter_finish(PK_TAKE(self->counter));
    close_both(self);
    return error;
}

void pk_engine_destroy(void *engine)
{
    pk_engine *self = engine;
    close_both(self);
    pk_events_clear(&self->sampled);
    pk_events_clear(&self->counted);
    free(self);
}
