#include "choice.h"

#include "base/text.h"
#include "perf_event/access.h"
#include "perf_event/sampler.h"
#include "ptrace/sleepers.h"

#include <errno.h>

/* ---- The sampler `perf` is the engine as it is ---- */

struct plain {
    pk_engine *engine;
    const pk_target *target;
};

static pk_error *prepare_plain(pk_engine *engine, const pk_target *target, void **self)
{
    struct plain *plain = *self = PK_NEW(struct plain);
    *plain = (struct plain){engine, target};
    return NULL;
}

static pk_engine *engine_of(void *self)
{
    return ((struct plain *)self)->engine;
}

static pk_error *open_plain(void *self)
{
    return pk_engine_open(engine_of(self), ((struct plain *)self)->target);
}

static pk_error *start_plain(void *self)
{
    return pk_start_with_sleepers(engine_of(self), ((struct plain *)self)->target);
}

static const pk_sampler_calls PLAIN = {.size = sizeof PLAIN,
                                       .prepare = prepare_plain,
                                       .open = open_plain,
                                       .start = start_plain,
                                       .destroy = free};

/* ---- Choosing ---- */

/* Whether it is refused whatever it is asked for. */
static bool is_perf_event_forbidden(void)
{
    struct perf_event_attr attr = pk_dummy_attr(CLOCK_MONOTONIC);
    PK_AUTO_CLOSE int fd = pk_perf_event_open(&attr, 0, -1, -1, 0);
    return fd < 0 && (errno == EACCES || errno == EPERM || errno == ENOSYS);
}

static pk_error *find_calls(const pk_host *host, const char *name, const pk_sampler_calls **calls)
{
    *calls = &PLAIN;
    if (strcmp(name, "perf") == 0)
        return NULL;
    PK_AUTO_FREE char *plugin = pk_format("sampler-%s", name);
    return host->extension(host, plugin, PK_SAMPLER, (const void **)calls);
}

/* Where a sampler is not installed, that is no news on every run. */
static uint32_t level_of_refusal(const pk_host *host, const char *name)
{
    const pk_sampler_calls *calls;
    pk_error *absence = find_calls(host, name, &calls);
    uint32_t level = absence ? PK_LOG_INFO : PK_LOG_NOTICE;
    pk_error_destroy(absence);
    return level;
}

static pk_error *try_sampler(const char *name, pk_engine *engine, const pk_target *target,
                             struct sampler *sampler)
{
    const pk_value *size = engine->host->option(engine->host, "stack-size");
    bool is_plain = strcmp(name, "perf") == 0;
    engine->sampling.stack_size = size->given ? (uint32_t)size->integer
                                  : is_plain  ? PK_DEFAULT_STACK_SIZE
                                              : PK_WHOLE_STACK_LIMIT;
    const pk_sampler_calls *calls;
    pk_error *error = find_calls(engine->host, name, &calls);
    if (!error && !(error = calls->prepare(engine, target, &sampler->self)))
        sampler->calls = calls;
    if (is_plain && engine->sampling.stack_size > 64 << 10)
        pk_log(engine->host, PK_LOG_NOTICE, "the sampler perf copies at most 64 KiB of a stack");
    return error;
}

static pk_error *announce(const pk_host *host, const char *name, const char *why)
{
    pk_property_record record = {PK_RECORD_HEADER(pk_property_record, PK_RECORD_PROPERTY),
                                 "sampler", name};
    pk_error *error = pk_emit(host, &record.header);
    record.key = "sampler-reason";
    record.value = why;
    return error ? error : pk_emit(host, &record.header);
}

static pk_error *choose_without_perf_event(pk_engine *engine, const pk_target *target,
                                           struct sampler *sampler)
{
    pk_error *refusal = try_sampler("ptrace", engine, target, sampler);
    if (!refusal) {
        pk_log(engine->host, PK_LOG_NOTICE,
               "perf_event_open is not allowed here, so the sampler ptrace is used");
        return announce(engine->host, "ptrace", "perf_event_open is not allowed here");
    }
    pk_log(engine->host, PK_LOG_NOTICE, "the sampler ptrace is passed over: %s", refusal->message);
    pk_error_destroy(refusal);
    /* Its own error says what forbids it. */
    return try_sampler("perf", engine, target, sampler);
}

static pk_error *choose_best(pk_engine *engine, const pk_target *target, struct sampler *sampler)
{
    const pk_host *host = engine->host;
    if (is_perf_event_forbidden())
        return choose_without_perf_event(engine, target, sampler);
    const char *why = "no copies of stacks are needed";
    if (engine->sampling.stacks == PK_STACKS_DWARF || engine->sampling.offcpu) {
        pk_error *refusal = try_sampler("bpf", engine, target, sampler);
        if (!refusal)
            return announce(host, "bpf", "it is the best that works here");
        pk_log(host, level_of_refusal(host, "bpf"), "the sampler perf is used, and not bpf: %s",
               refusal->message);
        pk_error_destroy(refusal);
        why = "bpf cannot serve this run";
    }
    pk_error *error = try_sampler("perf", engine, target, sampler);
    return error ? error : announce(host, "perf", why);
}

pk_error *sampler_choose(pk_engine *engine, const pk_target *target, struct sampler *sampler)
{
    const char *name = pk_option_text(engine->host, "sampler");
    if (strcmp(name, "auto") == 0)
        return choose_best(engine, target, sampler);
    pk_error *error = pk_error_wrap(try_sampler(name, engine, target, sampler), "sampler %s", name);
    return error ? error : announce(engine->host, name, "it was asked for");
}

bool sampler_will_trace(const pk_host *host)
{
    return strcmp(pk_option_text(host, "sampler"), "ptrace") == 0 || is_perf_event_forbidden();
}
