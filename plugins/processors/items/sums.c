#include "sums.h"

static struct item_sums sums_of(sum_table *table, struct report *report, struct item_key key)
{
    struct item_sums *row = pk_table_put(table, &key, NULL);
    if (!row->cells)
        row->cells = report_allocate(report, report->shared.events.count, sizeof *row->cells);
    if (!row->by_run && report->run_totals)
        row->by_run = report_allocate(report, report->shared.events.count, sizeof *row->by_run);
    return *row;
}

void sum_branches(sum_table *table, struct report *report, const struct grouping *grouping)
{
    const pk_report *shared = &report->shared;
    PK_EACH_ROW (pk_edge, edge, shared->branches) {
        const pk_frame *from = pk_report_frame(shared, edge->from);
        struct item_key key = {
            .context = grouping->context_of_thread[edge->thread],
            .place = grouping_innermost(grouping, edge->to),
        };
        if (report_has_key(report, PK_KEY_FROM_DSO))
            key.from_dso = grouping_dso(report, from->module);
        if (report_has_key(report, PK_KEY_FROM_FUNC))
            key.from_func =
                pk_report_function(shared, pk_frame_line(shared, from, 0)->function)->name;
        pk_cell *cell = &sums_of(table, report, key).cells[edge->event];
        cell->samples = cell->self = cell->inclusive = cell->inclusive_samples += edge->count;
    }
}

/* A node of the stack tree, with what the passes below need of it. */
struct node_sums {
    uint32_t parent;
    /* Its places that no caller has, in `outermost`. Recursion counts once because of them. */
    uint32_t first_outermost;
    uint32_t outermost_count;
    uint32_t batch; /* the last that touched it, + 1 */
    uint64_t samples;
    uint64_t weight;
};

struct item_of_place {
    uint32_t context; /* + 1; in any other, the place is no item yet */
    pk_cell *cells;
    struct run_sums *by_run;
};

/* The weights of one context, run and event. */
struct batch {
    struct {
        uint32_t context;
        uint32_t run;
        uint32_t event;
    } key;
    uint32_t first; /* they are a list through `next_weight`, each as its index + 1 */
};

/* The nodes that a weight was the first of its batch to touch: a leaf and its nearest callers. */
struct chain {
    uint32_t leaf;
    uint32_t length;
};

struct summing {
    sum_table *table;
    struct report *report;
    const struct grouping *grouping;
    struct node_sums *nodes;
    pk_indexes outermost;
    struct item_of_place *items;
    uint32_t *next_weight;
    PK_VECTOR(struct chain) chains;
    uint32_t batch; /* its number, from 1 */
    uint32_t context;
    uint32_t run;
    uint32_t event;
};

static void enter(struct summing *summing, uint32_t node, bool *on_path)
{
    const pk_report *shared = &summing->report->shared;
    uint32_t count;
    const uint32_t *chain =
        grouping_chain(summing->grouping, pk_report_node(shared, node)->frame, &count);
    struct node_sums *sums = &summing->nodes[node];
    sums->first_outermost = summing->outermost.count;
    for (uint32_t depth = 0; depth < count; depth++) {
        uint32_t place = chain[depth];
        if (place != PK_NONE && !on_path[place]) {
            on_path[place] = true;
            pk_push(&summing->outermost, place);
            sums->outermost_count++;
        }
    }
}

static void leave(const struct summing *summing, uint32_t node, bool *on_path)
{
    const struct node_sums *sums = &summing->nodes[node];
    for (uint32_t i = 0; i < sums->outermost_count; i++)
        on_path[summing->outermost.rows[sums->first_outermost + i]] = false;
}

/* One depth-first walk of the whole tree. */
static void find_outermost_places(struct summing *summing)
{
    const pk_report *shared = &summing->report->shared;
    uint32_t count = shared->nodes.count;
    PK_AUTO_FREE struct {
        uint32_t child;
        uint32_t sibling;
    } *links = pk_reallocate(NULL, count, sizeof *links);
    memset(links, 0xff, count * sizeof *links);
    uint32_t first_root = PK_NONE;
    for (uint32_t node = count; node-- > 0;) {
        uint32_t parent = summing->nodes[node].parent = pk_report_node(shared, node)->parent;
        uint32_t *first = parent == PK_NONE ? &first_root : &links[parent].child;
        links[node].sibling = *first;
        *first = node;
    }

    PK_AUTO_FREE bool *on_path = pk_allocate(summing->grouping->places.count, sizeof(bool));
    for (uint32_t node = first_root; node != PK_NONE;) {
        enter(summing, node, on_path);
        uint32_t next = links[node].child;
        for (; next == PK_NONE && node != PK_NONE; node = summing->nodes[node].parent) {
            leave(summing, node, on_path);
            next = links[node].sibling;
        }
        node = next;
    }
}

/* NULL for a place that is no item, unless it `becomes_item`. */
static pk_cell *cell_of(struct summing *summing, uint32_t place, bool becomes_item)
{
    struct item_of_place *item = &summing->items[place];
    if (item->context != summing->context + 1) {
        if (!becomes_item)
            return NULL;
        struct item_key key = {.context = summing->context, .place = place};
        struct item_sums sums = sums_of(summing->table, summing->report, key);
        *item = (struct item_of_place){key.context + 1, sums.cells, sums.by_run};
    }
    return &item->cells[summing->event];
}

static void add_to_run(const struct summing *summing, uint32_t place, uint64_t weight,
                       bool inclusive)
{
    const struct report *report = summing->report;
    if (!report->run_totals || inclusive != report_has_flag(report, PK_VIEW_CHILDREN))
        return;
    double unit = report_unit_of_run(report, summing->run, summing->event);
    run_sums_add(&summing->items[place].by_run[summing->event], report, summing->run,
                 unit * (double)weight);
}

static void add_self(struct summing *summing, const pk_weight *weight)
{
    uint32_t leaf = pk_report_node(&summing->report->shared, weight->stack)->frame;
    uint32_t place = grouping_innermost(summing->grouping, leaf);
    if (place != PK_NONE) {
        pk_cell *cell = cell_of(summing, place, true);
        cell->samples += weight->samples;
        cell->self += weight->weight;
        add_to_run(summing, place, weight->weight, false);
    }
}

static void add_chain(struct summing *summing, const pk_weight *weight)
{
    struct node_sums *nodes = summing->nodes;
    struct chain chain = {.leaf = weight->stack};
    for (uint32_t node = chain.leaf; node != PK_NONE && nodes[node].batch != summing->batch;
         node = nodes[node].parent, chain.length++) {
        nodes[node].batch = summing->batch;
        nodes[node].samples = nodes[node].weight = 0;
    }
    if (chain.length)
        pk_push(&summing->chains, chain);
    nodes[chain.leaf].samples += weight->samples;
    nodes[chain.leaf].weight += weight->weight;
}

/* A chain hangs from an earlier one, so going backwards meets each node after all its children. */
static void add_inclusive(struct summing *summing)
{
    bool callers_are_items = report_has_flag(summing->report, PK_VIEW_CHILDREN);
    while (summing->chains.count) {
        struct chain chain = summing->chains.rows[--summing->chains.count];
        for (uint32_t node = chain.leaf; chain.length--; node = summing->nodes[node].parent) {
            const struct node_sums *sums = &summing->nodes[node];
            for (uint32_t i = 0; i < sums->outermost_count; i++) {
                uint32_t place = summing->outermost.rows[sums->first_outermost + i];
                pk_cell *cell = cell_of(summing, place, callers_are_items);
                if (!cell)
                    continue;
                cell->inclusive += sums->weight;
                cell->inclusive_samples += sums->samples;
                add_to_run(summing, place, sums->weight, true);
            }
            if (sums->parent != PK_NONE) {
                summing->nodes[sums->parent].samples += sums->samples;
                summing->nodes[sums->parent].weight += sums->weight;
            }
        }
    }
}

static void add_batch(struct summing *summing, const struct batch *batch,
                      void (*add)(struct summing *, const pk_weight *))
{
    summing->batch++;
    summing->context = batch->key.context;
    summing->run = batch->key.run;
    summing->event = batch->key.event;
    for (uint32_t i = batch->first; i; i = summing->next_weight[i - 1])
        add(summing, PK_ROW(pk_weight, summing->report->thread_weights, i - 1));
}

/* Self weights come first, because in any event they make a place an item of all. */
static void add_context(struct summing *summing, const struct batch *batches, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        add_batch(summing, &batches[i], add_self);
    for (uint32_t i = 0; i < count; i++) {
        add_batch(summing, &batches[i], add_chain);
        add_inclusive(summing);
    }
}

static int by_context_and_run(const void *left, const void *right)
{
    const struct batch *a = left;
    const struct batch *b = right;
    return a->key.context != b->key.context ? PK_COMPARE(a->key.context, b->key.context)
                                            : PK_COMPARE(a->key.run, b->key.run);
}

void sum_stacks(sum_table *table, struct report *report, const struct grouping *grouping)
{
    pk_array weights = report->thread_weights;
    struct summing summing = {
        .table = table,
        .report = report,
        .grouping = grouping,
        .nodes = pk_allocate(report->shared.nodes.count, sizeof(struct node_sums)),
        .items = pk_allocate(grouping->places.count, sizeof(struct item_of_place)),
        .next_weight = pk_allocate(weights.count, sizeof(uint32_t)),
    };
    PK_AUTO_TABLE PK_TABLE(struct batch) batches = {0};
    for (uint32_t i = weights.count; i-- > 0;) {
        const pk_weight *weight = PK_ROW(pk_weight, weights, i);
        struct batch batch = {.key = {grouping->context_of_thread[weight->thread],
                                      pk_report_thread(&report->shared, weight->thread)->run,
                                      weight->event}};
        uint32_t *first = &pk_table_put(&batches, &batch.key, NULL)->first;
        summing.next_weight[i] = *first;
        *first = i + 1;
    }
    pk_sort(&batches, by_context_and_run);

    pk_reserve(&summing.outermost, report->shared.nodes.count);
    find_outermost_places(&summing);
    for (uint32_t first = 0, past = 0; first < batches.count; first = past) {
        while (past < batches.count &&
               batches.rows[past].key.context == batches.rows[first].key.context)
            past++;
        add_context(&summing, batches.rows + first, past - first);
    }
    free(summing.nodes);
    free(summing.items);
    free(summing.next_weight);
    pk_vector_clear(&summing.outermost);
    pk_vector_clear(&summing.chains);
}
