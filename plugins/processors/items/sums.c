#include "sums.h"

enum {
    FETCH_AHEAD = 8 /* weights */
};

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

struct totals {
    uint64_t samples;
    uint64_t weight;
};

/* A place on the path, with the batch's totals from when it came on. */
struct visit {
    struct totals before;
    uint32_t place;
    uint32_t depth; /* of its node */
};

/*
 * Stacks are visited one after another, and only what differs from the last is left and entered. A
 * place gets all that is weighed while it is on the path, so recursion counts once. This needs no
 * memory for each node of the tree.
 */
struct summing {
    sum_list *rows;
    struct report *report;
    const struct grouping *grouping;
    struct sum_row **row_of_place; /* it may still be that of an earlier context */
    uint32_t *order;               /* indexes of weights, batch by batch */
    const struct batch *batch;
    struct totals totals;
    pk_indexes path;    /* nodes from the root on, and so in rising order */
    pk_indexes entered; /* leaf first */
    PK_VECTOR(struct visit) visits;
    bool *is_on_path; /* by place */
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

static void leave_down_to(struct summing *summing, uint32_t depth)
{
    bool callers_are_items = report_has_flag(summing->report, PK_VIEW_CHILDREN);
    summing->path.count = depth;
    while (summing->visits.count &&
           summing->visits.rows[summing->visits.count - 1].depth >= depth) {
        const struct visit *visit = &summing->visits.rows[--summing->visits.count];
        summing->is_on_path[visit->place] = false;
        struct sum_row *row = row_of(summing, visit->place, callers_are_items);
        if (!row)
            continue;
        uint64_t weight = summing->totals.weight - visit->before.weight;
        pk_cell *cell = &row->cells[summing->batch->key.event];
        cell->inclusive += weight;
        cell->inclusive_samples += summing->totals.samples - visit->before.samples;
        add_to_run(summing, row, weight, true);
    }
}

static void enter(struct summing *summing, uint32_t node)
{
    uint32_t count, frame = pk_report_node(&summing->report->shared, node)->frame;
    const uint32_t *chain = grouping_chain(summing->grouping, frame, &count);
    for (const uint32_t *place = chain; place < chain + count; place++) {
        if (*place != PK_NONE && !summing->is_on_path[*place]) {
            summing->is_on_path[*place] = true;
            pk_push(&summing->visits, (struct visit){summing->totals, *place, summing->path.count});
        }
    }
    pk_push(&summing->path, node);
}

static void add_inclusive(struct summing *summing, const pk_weight *weight)
{
    const uint32_t *path = summing->path.rows;
    uint32_t shared = summing->path.count, node = weight->stack;
    for (; node != PK_NONE; node = pk_report_node(&summing->report->shared, node)->parent) {
        while (shared && path[shared - 1] > node)
            shared--;
        if (shared && path[shared - 1] == node)
            break;
        pk_push(&summing->entered, node);
    }
    leave_down_to(summing, node == PK_NONE ? 0 : shared);
    while (summing->entered.count)
        enter(summing, summing->entered.rows[--summing->entered.count]);
    summing->totals.samples += weight->samples;
    summing->totals.weight += weight->weight;
}

__attribute__((always_inline)) static inline void
add_batch(struct summing *summing, const struct batch *batch,
          void (*add)(struct summing *, const pk_weight *))
{
    const struct report *report = summing->report;
    summing->batch = batch;
    for (uint32_t i = batch->past - batch->count; i < batch->past; i++) {
        uint32_t soon = summing->order[PK_MIN(i + FETCH_AHEAD, batch->past - 1)];
        __builtin_prefetch(pk_report_node(&report->shared,
                                          PK_ROW(pk_weight, report->thread_weights, soon)->stack));
        add(summing, PK_ROW(pk_weight, report->thread_weights, summing->order[i]));
    }
    leave_down_to(summing, 0);
}

/* Self weights come first, because in any event they make a place an item of all. */
static void add_context(struct summing *summing, const struct batch *batches, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        add_batch(summing, &batches[i], add_self);
    for (uint32_t i = 0; i < count; i++)
        add_batch(summing, &batches[i], add_inclusive);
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
        .is_on_path = pk_allocate(grouping->places.count, sizeof(bool)),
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
    free(summing.is_on_path);
    pk_vector_clear(&summing.path);
    pk_vector_clear(&summing.entered);
    pk_vector_clear(&summing.visits);
}
