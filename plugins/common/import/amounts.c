#include "import/amounts.h"

#include "base/system.h"
#include "base/text.h"

/* An amount may have been a double, and so be this part of itself away from its decimals. */
#define TOLERANCE 1e-15L

#define LEAST_PERIOD 10000     /* in nanoseconds, the fastest that Linux samples */
#define MOST_CHANCE_WEIGHTS 16 /* more counts than this hardly share a factor by chance */
#define ROUND_NUMBER 1000
#define LEAST_ROUND_PERIODS 100
#define MOST_PLAUSIBLE_SAMPLES 100000000

void pk_import_add_amount(pk_import *import, pk_import_sample sample, long double amount)
{
    if (amount < 0)
        pk_import_fail(import, "the weight is negative, as in a difference of two profiles; give "
                               "both of them to `profkit diff`");
    if (!(amount <= INT64_MAX))
        pk_import_fail(import, "the weight is over the limit of 2^63 - 1; use a coarser unit");
    if (amount == 0)
        return;
    sample.weight = 0;
    sample.count = 1;
    pk_import_add_sample(import, sample);
    if (!import->error)
        pk_push(&import->amounts, (struct pk_import_amount){amount, import->samples.count - 1});
}

static long double power_of_ten(uint32_t exponent)
{
    long double power = 1;
    while (exponent--)
        power *= 10;
    return power;
}

static uint64_t rounded(long double number)
{
    return number >= INT64_MAX ? INT64_MAX : number > 0 ? (uint64_t)(number + 0.5L) : 0;
}

static bool is_whole(long double number)
{
    long double rest = number - (long double)rounded(number);
    return number >= INT64_MAX || (rest < 0 ? -rest : rest) <= number * TOLERANCE;
}

void pk_import_measure_amounts(const pk_import *import, pk_import_precision *precision)
{
    PK_EACH (amount, &import->amounts) {
        precision->total += amount->value;
        while (precision->decimals < PK_IMPORT_DECIMALS_LIMIT &&
               !is_whole(amount->value * power_of_ten(precision->decimals)))
            precision->decimals++;
    }
}

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
    while (b) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* The period of a usual rate that divides `divisor`, or 0. None is round, so that is no accident.
 */
static uint64_t usual_period_in(uint64_t divisor)
{
    static const uint32_t rates[] = {19, 49, 97, 99, 199, 499, 997, 999, 1999, 4999, 9999};
    for (size_t i = 0; i < PK_COUNT_OF(rates); i++)
        if (divisor % (PK_SECOND / rates[i]) == 0)
            return PK_SECOND / rates[i];
    return 0;
}

static bool is_period_of_a_rate(uint64_t period)
{
    return period <= PK_SECOND && PK_SECOND / (PK_SECOND / period) == period;
}

uint64_t pk_import_count_periods(pk_import *import, uint32_t event)
{
    uint64_t period = 0;
    uint64_t least = UINT64_MAX;
    uint64_t most = 0;
    uint64_t weights = 0;
    PK_EACH (sample, &import->samples) {
        if (sample->event == event && sample->weight) {
            period = common_divisor(sample->weight, period);
            least = PK_MIN(least, sample->weight);
            most = PK_MAX(most, sample->weight);
            weights++;
        }
    }
    if (period < LEAST_PERIOD)
        return 0;
    /* Numbers that were typed or rounded share a round divisor too, so that needs more evidence. */
    bool is_evident =
        period % ROUND_NUMBER
            ? most > least
            : period == least && import->events.rows[event].total / period >= LEAST_ROUND_PERIODS;
    /* The counts may share a factor too, as 600 and 300 do, and the divisor then includes it. */
    uint64_t usual = usual_period_in(period);
    if (usual && (weights <= MOST_CHANCE_WEIGHTS || !is_period_of_a_rate(period)))
        period = usual;
    else if (!is_evident)
        return 0;
    PK_EACH (sample, &import->samples)
        if (sample->event == event)
            sample->count = PK_MAX(sample->weight / period, 1);
    return period;
}

/* Returns whether any was rounded. What one loses goes to the next, so the total stays right. */
static bool set_weights(pk_import *import, uint32_t event, long double factor)
{
    bool is_rounded = false;
    long double rest = 0;
    import->events.rows[event].record.scale = (double)(1 / factor);
    PK_EACH (amount, &import->amounts) {
        pk_import_sample *sample = &import->samples.rows[amount->sample];
        if (sample->event != event)
            continue;
        long double exact = amount->value * factor;
        if (is_whole(exact)) {
            sample->weight = rounded(exact);
        } else {
            sample->weight = rounded(exact + rest);
            rest += exact - (long double)sample->weight;
            is_rounded = true;
        }
        pk_import_add_to_totals(import, event, sample->weight, 0);
    }
    return is_rounded;
}

/* A diff judges noise by the counts, so the user is told of every doubt about them. */
static void set_counts(pk_import *import, uint32_t index, bool has_decimals)
{
    pk_import_event *event = &import->events.rows[index];
    if (event->record.header.flags & PK_EVENT_EXACT)
        return;
    uint64_t period = has_decimals ? 0 : pk_import_count_periods(import, index);
    if (period) {
        pk_log(import->host, PK_LOG_NOTICE,
               "weights that are all multiples of %s are read as samples of that period",
               pk_grouped(period).text);
        return;
    }
    if (has_decimals || strcmp(event->record.unit, "count") != 0) {
        event->record.header.flags |= PK_EVENT_EXACT;
        return;
    }
    PK_EACH (sample, &import->samples)
        if (sample->event == index)
            sample->count = sample->weight;
    if (event->total > MOST_PLAUSIBLE_SAMPLES)
        pk_log(
            import->host, PK_LOG_NOTICE,
            "weights this large are hardly numbers of samples, so a diff cannot tell their noise");
}

void pk_import_convert_amounts(pk_import *import, pk_import_precision precision)
{
    uint32_t decimals = precision.decimals;
    while (decimals && precision.total * power_of_ten(decimals) > INT64_MAX / 2)
        decimals--;
    PK_AUTO_FREE bool *has_amounts = pk_allocate(import->events.count, sizeof(bool));
    PK_EACH (amount, &import->amounts)
        has_amounts[import->samples.rows[amount->sample].event] = true;
    for (uint32_t event = 0; event < import->events.count && !import->error; event++) {
        if (!has_amounts[event])
            continue;
        if (set_weights(import, event, power_of_ten(decimals)))
            pk_log(import->host, PK_LOG_NOTICE,
                   "%s: its weights are rounded to %u decimals, in a way that keeps their total",
                   import->path, decimals);
        set_counts(import, event, precision.decimals > 0);
    }
}
