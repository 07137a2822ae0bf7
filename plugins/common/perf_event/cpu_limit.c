#include "perf_event/cpu_limit.h"

#include "perf_event/plan.h"

enum {
    MOST_STEPS = 5,
    STEP_FACTOR = 4,
    LEAST_FREQUENCY = 4,
    GROUPS_OF_STEP = 1 << 20,
    USUAL_SAMPLE_COST = 10000 /* nanoseconds; it only chooses the step to begin with */
};

#define SPAN (100 * PK_MILLISECOND)
/* The rest of the limit is left for naming the samples at the end. */
#define AIM 0.7
/* Savings are capped at what the limit allows in these times, so that old ones do not count. */
#define MOST_SAVED (0.5 * PK_SECOND)
#define MOST_OWED (1.0 * PK_SECOND)
#define SHORTEST_JUDGED PK_SECOND

static uint64_t divisor_of(uint32_t step)
{
    uint64_t divisor = 1;
    while (step-- > 1)
        divisor *= STEP_FACTOR;
    return divisor;
}

static bool has_steps(const pk_request *request, bool offcpu)
{
    return request->event != PK_NONE && !(offcpu && pk_counts_switches(&request->attr));
}

/* A CPU has few breakpoints, and a group is turned on and off only as a whole. */
static bool can_have_steps(const pk_attachment *samples)
{
    PK_EACH (request, &samples->requests) {
        if (request->attr.type == PERF_TYPE_BREAKPOINT)
            return false;
        PK_EACH (other, &samples->requests)
            if (request->step && !other->step && request->group == other->group)
                return false;
    }
    return true;
}

static pk_request slower(pk_request request, uint32_t step)
{
    struct perf_event_attr *attr = &request.attr;
    request.step = step;
    request.group += step * GROUPS_OF_STEP;
    if (attr->freq)
        attr->sample_freq = PK_MAX(attr->sample_freq / divisor_of(step), 1);
    else if (attr->sample_period <= INT64_MAX / divisor_of(step))
        attr->sample_period *= divisor_of(step);
    return request;
}

void pk_cpu_limit_plan(pk_cpu_limit *limit, double percent, pk_attachment *samples, bool offcpu)
{
    uint64_t frequency = 0; /* of all events; it stays 0 if that cannot be known */
    PK_EACH (request, &samples->requests) {
        const struct perf_event_attr *attr = &request->attr;
        request->step = has_steps(request, offcpu);
        if (request->step && attr->sample_period && (attr->freq || pk_is_clock(attr)))
            frequency += attr->freq ? attr->sample_freq : PK_SECOND / attr->sample_period + 1;
    }
    *limit = (pk_cpu_limit){.share = percent / 100, .steps = 1};
    uint32_t planned = samples->requests.count;
    uint32_t most_steps = can_have_steps(samples) ? MOST_STEPS : 1;
    while (limit->steps < most_steps &&
           (!frequency || frequency / divisor_of(limit->steps + 1) >= LEAST_FREQUENCY)) {
        limit->steps++;
        for (uint32_t i = 0; i < planned; i++)
            if (samples->requests.rows[i].step)
                pk_push(&samples->requests, slower(samples->requests.rows[i], limit->steps));
    }
    double cost = (double)frequency * USUAL_SAMPLE_COST / PK_SECOND;
    for (samples->step = 1; samples->step < limit->steps && cost > limit->share; samples->step++)
        cost /= STEP_FACTOR;
}

void pk_cpu_limit_start(pk_cpu_limit *limit)
{
    if (!limit->steps)
        return;
    limit->began = pk_now(CLOCK_MONOTONIC);
    limit->cpu_time_before = pk_now(CLOCK_PROCESS_CPUTIME_ID);
    if (limit->elapsed <= 0)
        limit->debt = (double)limit->cpu_time_before;
}

/* The share of a CPU that sampling may use. Half of it pays off the start. */
static double allowance(const pk_cpu_limit *limit)
{
    return AIM * limit->share / (limit->debt > 0 ? 2 : 1);
}

/* Begins another span, and returns the share of a CPU that was used in this one. */
static double end_span(pk_cpu_limit *limit, uint32_t step)
{
    uint64_t now = pk_now(CLOCK_MONOTONIC), cpu_time = pk_now(CLOCK_PROCESS_CPUTIME_ID);
    double elapsed = (double)(now - limit->began);
    double used = (double)(cpu_time - limit->cpu_time_before);
    limit->began = now;
    limit->cpu_time_before = cpu_time;
    limit->elapsed += elapsed;
    limit->used += used;
    limit->at_full_rate += elapsed / (double)divisor_of(step);
    double savings = limit->savings + allowance(limit) * elapsed - used;
    limit->debt -= allowance(limit) * elapsed;
    limit->savings = PK_MAX(PK_MIN(savings, limit->share * MOST_SAVED), -limit->share * MOST_OWED);
    return used / PK_MAX(elapsed, 1);
}

void pk_cpu_limit_stop(pk_cpu_limit *limit, const pk_attachment *samples)
{
    if (limit->began)
        end_span(limit, samples->step);
    limit->began = 0;
}

/* Savings pay for a turn at the next higher rate, so the mean rate can lie between two steps. */
pk_error *pk_cpu_limit_update(pk_cpu_limit *limit, pk_attachment *samples)
{
    if (!limit->began || pk_now(CLOCK_MONOTONIC) - limit->began < SPAN)
        return NULL;
    uint32_t step = samples->step;
    double used = end_span(limit, step);
    if (limit->savings >= limit->share * MOST_SAVED && step > 1)
        step--;
    for (; limit->savings < 0 && used > allowance(limit) && step < limit->steps; step++)
        used /= STEP_FACTOR;
    return step == samples->step ? NULL : pk_attachment_change_step(samples, step);
}

void pk_cpu_limit_explain(const pk_cpu_limit *limit, const pk_host *host)
{
    if (limit->at_full_rate < limit->elapsed)
        pk_log(host, PK_LOG_NOTICE,
               "to keep profkit under %g%% of a CPU, the mean rate was lowered to %.3g%% of the "
               "one that was asked for; each sample weighs that much more",
               100 * limit->share, 100 * limit->at_full_rate / limit->elapsed);
    if (limit->elapsed >= SHORTEST_JUDGED && limit->used > limit->share * limit->elapsed)
        pk_log(host, PK_LOG_WARNING,
               "profkit used %.1f%% of a CPU, more than its limit of %g%%: no rate saves the work "
               "of reading new programs, or of following waits, calls and the heap",
               100 * limit->used / limit->elapsed, 100 * limit->share);
}
