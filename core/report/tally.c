#include "report/tally.h"

#include "base/sort.h"

static pk_cell *cells_of(tally_table *table, struct report *report, struct tally_key key)
{
    struct tally_row *row = pk_table_put(table, &key, NULL);
    if (!row->cells)
        row->cells = report_allocate(report, report->shared.events.count, sizeof *row->cells);
    return row->cells;
}

void tally_branches(tally_table *table, struct report *report, const struct grouping *grouping)
{
    const pk_report *shared = &report->shared;
    PK_EACH_ROW (pk_edge, edge, shared->branches) {
        const pk_frame *from = pk_report_frame(shared, edge->from);
        struct tally_key key = {
            .context = grouping->context_of_thread[edge->thread],
            .place = grouping_innermost(grouping, edge->to),
        };
        if (view_has_key(report->view, PK_KEY_FROM_DSO))
            key.from_dso = grouping_dso(report, from->module);
        if (view_has_key(report->view, PK_KEY_FROM_FUNC))
            key.from_func =
                pk_report_function(shared, pk_frame_line(shared, from, 0)->function)->name;
        pk_cell *cell = &cells_of(table, report, key)[edge->event];
        cell->samples = cell->self = cell->inclusive = cell->inclusive_samples += edge->count;
    }
}

/* A node of the stack tree, with what the passes below need of it. */
struct vertex {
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
};

/* The weights of one context and one event. */
struct batch {
    uint64_t key;   /* the context, and below it the event */
    uint32_t first; /* they are a list through `next_weight`, each as its index + 1 */
};

/* The nodes that a weight was the first of its batch to touch: a leaf and its nearest callers. */
struct chain {
    uint32_t leaf;
    uint32_t length;
};

struct tallying {
    tally_table *table;
    struct report *report;
    const struct grouping *grouping;
    struct vertex *vertices;
    pk_indexes outermost;
    struct item_of_place *items;
    uint32_t *next_weight;
    PK_VECTOR(struct chain) chains;
    uint32_t batch; /* its number, from 1 */
    uint32_t context;
    uint32_t event;
};

static void enter(struct tallying *tallying, uint32_t node, bool *on_path)
{
    const pk_report *shared = &tallying->report->shared;
    uint32_t count;
    const uint32_t *chain =
        grouping_chain(tallying->grouping, pk_report_node(shared, node)->frame, &count);
    struct vertex *vertex = &tallying->vertices[node];
    vertex->first_outermost = tallying->outermost.count;
    for (uint32_t depth = 0; depth < count; depth++) {
        uint32_t place = chain[depth];
        if (place != PK_NONE && !on_path[place]) {
            on_path[place] = true;
            pk_push(&tallying->outermost, place);
            vertex->outermost_count++;
        }
    }
}

static void leave(const struct tallying *tallying, uint32_t node, bool *on_path)
{
    const struct vertex *vertex = &tallying->vertices[node];
    for (uint32_t i = 0; i < vertex->outermost_count; i++)
        on_path[tallying->outermost.rows[vertex->first_outermost + i]] = false;
}

/* One depth-first walk of the whole tree. */
static void find_outermost_places(struct tallying *tallying)
{
    const pk_report *shared = &tallying->report->shared;
    uint32_t count = shared->nodes.count;
    PK_AUTO_FREE struct {
        uint32_t child;
        uint32_t sibling;
    } *links = pk_reallocate(NULL, count, sizeof *links);
    memset(links, 0xff, count * sizeof *links);
    uint32_t first_root = PK_NONE;
    for (uint32_t node = count; node-- > 0;) {
        uint32_t parent = tallying->vertices[node].parent = pk_report_node(shared, node)->parent;
        uint32_t *first = parent == PK_NONE ? &first_root : &links[parent].child;
        links[node].sibling = *first;
        *first = node;
    }

    PK_AUTO_FREE bool *on_path = pk_allocate(tallying->grouping->places.count, sizeof(bool));
    for (uint32_t node = first_root; node != PK_NONE;) {
        enter(tallying, node, on_path);
        uint32_t next = links[node].child;
        for (; next == PK_NONE && node != PK_NONE; node = tallying->vertices[node].parent) {
            leave(tallying, node, on_path);
            next = links[node].sibling;
        }
        node = next;
    }
}

/* NULL for a place that is no item, unless it `becomes_item`. */
static pk_cell *cell_of(struct tallying *tallying, uint32_t place, bool becomes_item)
{
    struct item_of_place *item = &tallying->items[place];
    if (item->context != tallying->context + 1) {
        if (!becomes_item)
            return NULL;
        struct tally_key key = {.context = tallying->context, .place = place};
        *item = (struct item_of_place){key.context + 1,
                                       cells_of(tallying->table, tallying->report, key)};
    }
    return &item->cells[tallying->event];
}

static void add_self(struct tallying *tallying, const pk_weight *weight)
{
    uint32_t leaf = pk_report_node(&tallying->report->shared, weight->stack)->frame;
    uint32_t place = grouping_innermost(tallying->grouping, leaf);
    if (place != PK_NONE) {
        pk_cell *cell = cell_of(tallying, place, true);
        cell->samples += weight->samples;
        cell->self += weight->weight;
    }
}

static void add_chain(struct tallying *tallying, const pk_weight *weight)
{
    struct vertex *vertices = tallying->vertices;
    struct chain chain = {.leaf = weight->stack};
    for (uint32_t node = chain.leaf; node != PK_NONE && vertices[node].batch != tallying->batch;
         node = vertices[node].parent, chain.length++) {
        vertices[node].batch = tallying->batch;
        vertices[node].samples = vertices[node].weight = 0;
    }
    if (chain.length)
        pk_push(&tallying->chains, chain);
    vertices[chain.leaf].samples += weight->samples;
    vertices[chain.leaf].weight += weight->weight;
}

/* A chain hangs from an earlier one, so going backwards meets each node after all its children. */
static void add_inclusive(struct tallying *tallying)
{
    bool callers_are_items = report_has_flag(tallying->report, PK_VIEW_CHILDREN);
    while (tallying->chains.count) {
        struct chain chain = tallying->chains.rows[--tallying->chains.count];
        for (uint32_t node = chain.leaf; chain.length--; node = tallying->vertices[node].parent) {
            const struct vertex *vertex = &tallying->vertices[node];
            for (uint32_t i = 0; i < vertex->outermost_count; i++) {
                uint32_t place = tallying->outermost.rows[vertex->first_outermost + i];
                pk_cell *cell = cell_of(tallying, place, callers_are_items);
                if (!cell)
                    continue;
                cell->inclusive += vertex->weight;
                cell->inclusive_samples += vertex->samples;
            }
            if (vertex->parent != PK_NONE) {
                tallying->vertices[vertex->parent].samples += vertex->samples;
                tallying->vertices[vertex->parent].weight += vertex->weight;
            }
        }
    }
}

static void add_batch(struct tallying *tallying, const struct batch *batch,
                      void (*add)(struct tallying *, const pk_weight *))
{
    tallying->batch++;
    tallying->context = (uint32_t)(batch->key >> 32);
    tallying->event = (uint32_t)batch->key;
    for (uint32_t i = batch->first; i; i = tallying->next_weight[i - 1])
        add(tallying, PK_ROW(pk_weight, tallying->report->thread_weights, i - 1));
}

/* Self weights come first, because in any event they make a place an item of all. */
static void add_context(struct tallying *tallying, const struct batch *batches, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        add_batch(tallying, &batches[i], add_self);
    for (uint32_t i = 0; i < count; i++) {
        add_batch(tallying, &batches[i], add_chain);
        add_inclusive(tallying);
    }
}

void tally_stacks(tally_table *table, struct report *report, const struct grouping *grouping)
{
    pk_array weights = report->thread_weights;
    struct tallying tallying = {
        .table = table,
        .report = report,
        .grouping = grouping,
        .vertices = pk_allocate(report->shared.nodes.count, sizeof(struct vertex)),
        .items = pk_allocate(grouping->places.count, sizeof(struct item_of_place)),
        .next_weight = pk_allocate(weights.count, sizeof(uint32_t)),
    };
    PK_AUTO_TABLE PK_TABLE(struct batch) batches = {0};
    for (uint32_t i = weights.count; i-- > 0;) {
        const pk_weight *weight = PK_ROW(pk_weight, weights, i);
        uint64_t key = (uint64_t)grouping->context_of_thread[weight->thread] << 32 | weight->event;
        uint32_t *first = &pk_table_put(&batches, &key, NULL)->first;
        tallying.next_weight[i] = *first;
        *first = i + 1;
    }
    pk_sort_by_number(&batches, key, NULL);

    pk_reserve(&tallying.outermost, report->shared.nodes.count);
    find_outermost_places(&tallying);
    for (uint32_t first = 0, past = 0; first < batches.count; first = past) {
        while (past < batches.count &&
               batches.rows[past].key >> 32 == batches.rows[first].key >> 32)
            past++;
        add_context(&tallying, batches.rows + first, past - first);
    }
    free(tallying.vertices);
    free(tallying.items);
    free(tallying.next_weight);
    pk_vector_clear(&tallying.outermost);
    pk_vector_clear(&tallying.chains);
}
