#include "perf_event/coverage.h"

#include "base/text.h"
#include "perf_event/plan.h"

enum {
    MANY_THREADS = 100,
    MANY_SAMPLES = 1000,
    /* The percentages below which a profile misleads. A busy hypervisor lowers them too. */
    ENOUGH_OF_THREADS = 80,
    ENOUGH_OF_TICKS = 50
};

void pk_coverage_add(pk_coverage *coverage, const pk_record *record)
{
    coverage->ended_threads += record->kind == PK_RECORD_EXIT;
    if (record->kind != PK_RECORD_RAW_SAMPLE)
        return;
    const pk_raw_sample_record *sample = (const pk_raw_sample_record *)record;
    pk_fill(&coverage->events, (size_t)sample->event + 1);
    coverage->events.rows[sample->event].samples++;
    coverage->events.rows[sample->event].weight += sample->weight;
}

static uint64_t count_of(const pk_attachment *samples, uint32_t event)
{
    uint64_t count = 0;
    PK_EACH (handle, &samples->handles)
        if (pk_handle_request(samples, handle)->event == event)
            count += pk_handle_read(samples, handle).count;
    return count;
}

static void warn_if_low(const pk_coverage *coverage, const pk_attachment *samples,
                        const pk_request *request, const pk_host *host)
{
    struct pk_sampled seen = {0};
    if (request->event < coverage->events.count)
        seen = coverage->events.rows[request->event];
    uint64_t count = count_of(samples, request->event);
    double percent = count ? 100.0 * (double)seen.weight / (double)count : 100;
    /* A clock counts in the kernel even if it takes no samples there. */
    bool overstated =
        pk_is_clock(&request->attr) && (request->attr.exclude_kernel || request->attr.exclude_user);
    uint64_t threads = coverage->ended_threads;

    if (percent < ENOUGH_OF_THREADS && threads >= MANY_THREADS && threads > seen.samples / 2)
        pk_log(host, PK_LOG_WARNING,
               "samples cover only %.0f%% of %s%s: %s threads ended, and each one's last period "
               "gets no sample, so brief threads are missed. Sample more often, or with -a",
               percent, request->name, overstated ? " in user mode and the kernel together" : "",
               pk_grouped(threads).text);
    else if (percent < ENOUGH_OF_TICKS && seen.samples >= MANY_SAMPLES && !overstated)
        pk_log(host, PK_LOG_WARNING,
               "samples cover only %.0f%% of %s, so its total is too low: the machine could not "
               "keep up. Sample less often",
               percent, request->name);
}

void pk_coverage_warn(const pk_coverage *coverage, const pk_attachment *samples,
                      const pk_host *host)
{
    /* An idle CPU may take no samples, and a thread with an event twice counts double. */
    if (!pk_target_is_threads(samples->target) || samples->raced)
        return;
    uint32_t previous = PK_NONE;
    PK_EACH (request, &samples->requests) {
        if (request->event != PK_NONE && request->event != previous && request->step <= 1)
            warn_if_low(coverage, samples, request, host);
        previous = request->event;
    }
}
