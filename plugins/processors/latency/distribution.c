#include "distribution.h"

#include "base/sort.h"

enum {
    KEPT_DIGITS = 9
};

static uint32_t highest_bit(uint64_t length)
{
    return 63 - (uint32_t)__builtin_clzll(length | 1);
}

/* A sample may be the sum of calls that took about as long as each other. */
static uint64_t length_of(const pk_replayed_sample *sample)
{
    return sample->weight / PK_MAX(sample->samples, 1);
}

void distribution_add(distribution *self, const pk_replayed_sample *sample, const char *failure)
{
    uint64_t length = length_of(sample);
    uint32_t dropped = PK_MAX(highest_bit(length) + 1, KEPT_DIGITS) - KEPT_DIGITS;
    struct bucket *bucket =
        pk_table_put(&self->buckets, &(uint64_t){length >> dropped << dropped}, NULL);
    bucket->calls += PK_MAX(sample->samples, 1);
    bucket->total += sample->weight;
    if (failure)
        pk_table_put(&self->failures, &failure, NULL)->calls += PK_MAX(sample->samples, 1);

    uint32_t place = self->slowest_count;
    for (; place && length > length_of(&self->slowest[place - 1]); place--)
        if (place < SLOWEST_KEPT)
            self->slowest[place] = self->slowest[place - 1];
    if (place < SLOWEST_KEPT)
        self->slowest[place] = *sample;
    self->slowest_count = PK_MIN(self->slowest_count + 1, SLOWEST_KEPT);
}

/* The least length that so many percent of the calls do not exceed. The buckets are sorted. */
static uint64_t percentile(const distribution *self, uint64_t calls, double percent)
{
    uint64_t seen = 0, length = 0;
    PK_EACH (bucket, &self->buckets) {
        length = bucket->total / PK_MAX(bucket->calls, 1);
        if (100 * (double)(seen += bucket->calls) >= percent * (double)calls)
            break;
    }
    return length;
}

static int most_frequent_first(const void *first, const void *second)
{
    const pk_failure *a = first, *b = second;
    return PK_COMPARE(b->calls, a->calls) ?: strcmp(a->name, b->name);
}

static void add_failures(const distribution *self, const pk_draft *draft, pk_latency *row)
{
    pk_failure *failures = draft->allocate(draft, self->failures.count * sizeof *failures);
    for (uint32_t i = 0; i < self->failures.count; i++) {
        failures[i] = (pk_failure){self->failures.rows[i].key, self->failures.rows[i].calls};
        row->errors += failures[i].calls;
    }
    pk_sort_(failures, self->failures.count, sizeof *failures, most_frequent_first);
    row->failures = (pk_array){failures, self->failures.count, sizeof *failures};
}

void distribution_finish(distribution *self, const pk_draft *draft, pk_latency *row)
{
    pk_sort_by_number(&self->buckets, key, NULL);
    row->max = length_of(&self->slowest[0]);
    uint32_t octaves = highest_bit(row->max) + 1;
    uint64_t *histogram = draft->allocate(draft, octaves * sizeof *histogram);
    PK_EACH (bucket, &self->buckets) {
        row->calls += bucket->calls;
        row->total += bucket->total;
        histogram[highest_bit(bucket->key)] += bucket->calls;
    }
    row->histogram = (pk_array){histogram, octaves, sizeof *histogram};
    row->p50 = percentile(self, row->calls, 50);
    row->p90 = percentile(self, row->calls, 90);
    row->p99 = percentile(self, row->calls, 99);
    add_failures(self, draft, row);
    row->slowest = (pk_array){
        memcpy(draft->allocate(draft, sizeof self->slowest), self->slowest, sizeof self->slowest),
        self->slowest_count, sizeof *self->slowest};
    pk_table_clear(&self->buckets);
    pk_table_clear(&self->failures);
}
