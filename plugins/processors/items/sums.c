#include "sums.h"

#include "inclusive.h"

static struct sum_row *add_row(sum_list *rows, struct report *report, struct item_key key)
{
    size_t each = sizeof(pk_cell) + (report->run_totals ? sizeof(struct run_sums) : 0);
    struct sum_row *row =
        report_allocate(report, 1, sizeof *row + report->shared.events.count * each);
    row->key = key;
    return *pk_push(rows, row);
}

void sum_branches(sum_list *rows, struct report *report, struct grouping *grouping)
{
    const pk_report *shared = &report->shared;
    PK_AUTO_TABLE PK_TABLE(struct {
        struct item_key key;
        struct sum_row *row;
    }) known = {0};
    PK_EACH_ROW (pk_edge, edge, shared->branches) {
        const pk_frame *from = pk_report_frame(shared, edge->from);
        struct origin origin = {0};
        if (report_has_key(report, PK_KEY_FROM_DSO))
            origin.key.dso = grouping_dso(report, from->module);
        if (report_has_key(report, PK_KEY_FROM_FUNC))
            origin.key.func =
                pk_report_function(shared, pk_frame_line(shared, from, 0)->function)->name;
        struct item_key key = {grouping->context_of_thread[edge->thread],
                               grouping_innermost(grouping, edge->to),
                               pk_table_intern(&grouping->origins, &origin.key, NULL) + 1};
        struct sum_row **row = &pk_table_put(&known, &key, NULL)->row;
        *row = *row ? *row : add_row(rows, report, key);
        pk_cell *cell = &(*row)->cells[edge->event];
        cell->samples = cell->self = cell->inclusive = cell->inclusive_samples += edge->count;
    }
}

/* The weights of one context, run and event. */
struct batch {
    struct {
        uint32_t context;
        uint32_t run;
        uint32_t event;
    } key;
    uint32_t count;
    uint32_t past; /* the end of its part of `order` */
};

struct summing {
    sum_list *rows;
    struct report *report;
    const struct grouping *grouping;
    struct sum_row **row_of_place; /* it may still be that of an earlier context */
    uint32_t *order;               /* indexes of weights, batch by batch */
    const struct batch *batch;
    struct inclusive inclusive;
};

/* NULL for a place that is no item, unless it `becomes_item`. */
static struct sum_row *row_of(struct summing *summing, uint32_t place, bool becomes_item)
{
    struct sum_row **row = &summing->row_of_place[place];
    struct item_key key = {.context = summing->batch->key.context, .place = place};
    if (*row && (*row)->key.context == key.context)
        return *row;
    return becomes_item ? *row = add_row(summing->rows, summing->report, key) : NULL;
}

static void add_to_run(const struct summing *summing, struct sum_row *row, uint64_t weight,
                       bool inclusive)
{
    const struct report *report = summing->report;
    if (!report->run_totals || inclusive != report_has_flag(report, PK_VIEW_CHILDREN))
        return;
    uint32_t run = summing->batch->key.run, event = summing->batch->key.event;
    run_sums_add(&sum_row_runs(report, row)[event], report, run,
                 report_unit_of_run(report, run, event) * (double)weight);
}

static void add_self(struct summing *summing, const pk_weight *weight)
{
    uint32_t leaf = pk_report_node(&summing->report->shared, weight->stack)->frame;
    uint32_t place = grouping_innermost(summing->grouping, leaf);
    if (place != PK_NONE) {
        struct sum_row *row = row_of(summing, place, true);
        row->cells[weight->event].samples += weight->samples;
        row->cells[weight->event].self += weight->weight;
        add_to_run(summing, row, weight->weight, false);
    }
}

static void add_inclusive(void *context, uint32_t place, struct totals totals)
{
    struct summing *summing = context;
    struct sum_row *row =
        row_of(summing, place, report_has_flag(summing->report, PK_VIEW_CHILDREN));
    if (row) {
        row->cells[summing->batch->key.event].inclusive += totals.weight;
        row->cells[summing->batch->key.event].inclusive_samples += totals.samples;
        add_to_run(summing, row, totals.weight, true);
    }
}

/* Self weights come first, because in any event they make a place an item of all. */
static void add_context(struct summing *summing, const struct batch *batches, uint32_t count)
{
    const struct batch *batch;
    for (batch = summing->batch = batches; batch < batches + count; summing->batch = ++batch)
        for (uint32_t i = batch->past - batch->count; i < batch->past; i++)
            add_self(summing,
                     PK_ROW(pk_weight, summing->report->thread_weights, summing->order[i]));
    for (batch = summing->batch = batches; batch < batches + count; summing->batch = ++batch)
        inclusive_sum(&summing->inclusive, summing->order + (batch->past - batch->count),
                      batch->count, add_inclusive, summing);
}

static int by_context_and_run(const void *left, const void *right)
{
    const struct batch *a = left;
    const struct batch *b = right;
    return a->key.context != b->key.context ? PK_COMPARE(a->key.context, b->key.context)
                                            : PK_COMPARE(a->key.run, b->key.run);
}

typedef PK_TABLE(struct batch) batch_table;

static struct batch *batch_of(const struct summing *summing, batch_table *batches,
                              const pk_weight *weight)
{
    struct batch wanted = {.key = {summing->grouping->context_of_thread[weight->thread],
                                   pk_report_thread(&summing->report->shared, weight->thread)->run,
                                   weight->event}};
    return pk_table_put(batches, &wanted.key, NULL);
}

/* Within a batch they keep their order, in which neighbours have most of their stacks in common. */
static void order_weights(struct summing *summing, batch_table *batches)
{
    pk_array weights = summing->report->thread_weights;
    PK_EACH_ROW (pk_weight, weight, weights)
        batch_of(summing, batches, weight)->count++;
    uint32_t next = 0;
    PK_EACH (batch, batches) {
        batch->past = next;
        next += batch->count;
    }
    for (uint32_t i = 0; i < weights.count; i++)
        summing->order[batch_of(summing, batches, PK_ROW(pk_weight, weights, i))->past++] = i;
    pk_sort(batches, by_context_and_run);
}

void sum_stacks(sum_list *rows, struct report *report, const struct grouping *grouping)
{
    struct summing summing = {
        .rows = rows,
        .report = report,
        .grouping = grouping,
        .row_of_place = pk_allocate(grouping->places.count, sizeof(struct sum_row *)),
        .order = pk_allocate(report->thread_weights.count, sizeof(uint32_t)),
        .inclusive = {report, grouping, {0}},
    };
    PK_AUTO_TABLE batch_table batches = {0};
    order_weights(&summing, &batches);
    for (uint32_t first = 0, past = 0; first < batches.count; first = past) {
        while (past < batches.count &&
               batches.rows[past].key.context == batches.rows[first].key.context)
            past++;
        add_context(&summing, batches.rows + first, past - first);
    }
    free(summing.row_of_place);
    free(summing.order);
    inclusive_clear(&summing.inclusive);
}
