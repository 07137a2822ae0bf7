#include "calls.h"

/* Deeper trees overflow the stacks of programs that read them, as they would ours. */
enum {
    CALL_DEPTH_LIMIT = 400
};

/* The stack tree again, by context and function instead of address, with inlined calls unfolded. */
struct call_site {
    struct {
        const char *name;
        uint32_t parent;
        uint32_t context;
        uint32_t place;
        uint32_t module;
    } key;
    uint32_t function;
    uint32_t first_child;
    uint32_t next_sibling;
    uint32_t next_of_item;
};

/* A site that a node of a tree stands for. Going up, it carries the weight of where it began. */
struct member {
    const char *name;
    uint32_t site;
    uint32_t origin;
};

typedef PK_VECTOR(struct member) member_list;

struct call_trees {
    struct report *report;
    const struct grouping *grouping;
    uint32_t event_count;
    PK_TABLE(struct call_site) sites;
    PK_TABLE(struct {
        uint32_t key[2]; /* node and context */
        uint32_t site;
    }) unfolded;
    uint64_t *self; /* by site, then event */
    uint64_t *inclusive;
    uint32_t depth; /* of the nodes being grown */
    bool was_cut;
};

static uint32_t unfold(struct call_trees *trees, uint32_t node, uint32_t context)
{
    if (node == PK_NONE)
        return PK_NONE;
    uint32_t key[2] = {node, context};
    if (pk_table_find(&trees->unfolded, &key))
        return pk_table_find(&trees->unfolded, &key)->site;

    const pk_report *shared = &trees->report->shared;
    uint32_t site = unfold(trees, pk_report_node(shared, node)->parent, context);
    const pk_frame *frame = pk_report_frame(shared, pk_report_node(shared, node)->frame);
    uint32_t depth;
    const uint32_t *places =
        grouping_chain(trees->grouping, pk_report_node(shared, node)->frame, &depth);
    while (depth-- > 0) {
        uint32_t function = pk_frame_line(shared, frame, depth)->function;
        struct call_site wanted = {.key = {
                                       .name = pk_report_function(shared, function)->name,
                                       .parent = site,
                                       .context = context,
                                       .place = places[depth],
                                       .module = frame->module,
                                   }};
        site = pk_table_intern(&trees->sites, &wanted.key, NULL);
        trees->sites.rows[site].function = function;
        trees->sites.rows[site].first_child = PK_NONE;
    }
    return pk_table_put(&trees->unfolded, &key, NULL)->site = site;
}

static void build_sites(struct call_trees *trees)
{
    pk_array weights = trees->report->thread_weights;
    const uint32_t *contexts = trees->grouping->context_of_thread;
    PK_EACH_ROW (pk_weight, weight, weights)
        unfold(trees, weight->stack, contexts[weight->thread]);

    size_t events = trees->event_count;
    trees->self = pk_allocate(trees->sites.count * events, sizeof(uint64_t));
    trees->inclusive = pk_allocate(trees->sites.count * events, sizeof(uint64_t));
    PK_EACH_ROW (pk_weight, weight, weights) {
        uint32_t site = unfold(trees, weight->stack, contexts[weight->thread]);
        trees->self[site * events + weight->event] += weight->weight;
        trees->inclusive[site * events + weight->event] += weight->weight;
    }
    for (uint32_t site = trees->sites.count; site-- > 0;) {
        uint32_t parent = trees->sites.rows[site].key.parent;
        if (parent == PK_NONE)
            continue;
        trees->sites.rows[site].next_sibling = trees->sites.rows[parent].first_child;
        trees->sites.rows[parent].first_child = site;
        for (size_t event = 0; event < events; event++)
            trees->inclusive[parent * events + event] += trees->inclusive[site * events + event];
    }
}

static bool reaches_limit(const struct report *report, const uint64_t *weights)
{
    double limit = report->shared.view->call_limit_percent / 100;
    PK_EACH_ROW (uint32_t, event, report->shared.shown_events)
        if (weights[*event] &&
            (double)weights[*event] >= limit * (double)report->events[*event].base)
            return true;
    return false;
}

static int by_name(const void *left, const void *right)
{
    const char *a = ((const struct member *)left)->name;
    const char *b = ((const struct member *)right)->name;
    return a == b ? 0 : strcmp(a, b);
}

enum direction {
    TO_CALLERS,
    TO_CALLEES
};

static void step(const struct call_trees *trees, const struct member *from,
                 enum direction direction, member_list *reached)
{
    const struct call_site *sites = trees->sites.rows;
    uint32_t parent = sites[from->site].key.parent;
    if (direction == TO_CALLERS && parent != PK_NONE)
        pk_push(reached, (struct member){sites[parent].key.name, parent, from->origin});
    if (direction == TO_CALLEES)
        for (uint32_t child = sites[from->site].first_child; child != PK_NONE;
             child = sites[child].next_sibling)
            pk_push(reached, (struct member){sites[child].key.name, child, child});
}

/* Keeps a list of siblings sorted by weight. */
static void link_call(struct report *report, uint32_t *first, uint32_t call)
{
    pk_call *calls = report->calls.rows;
    uint32_t event = report->shared.main_event;
    uint64_t weight = *PK_ROW(uint64_t, calls[call].weights, event);
    while (*first != PK_NONE && *PK_ROW(uint64_t, calls[*first].weights, event) >= weight)
        first = &calls[*first].next_sibling;
    calls[call].next_sibling = *first;
    *first = call;
}

/* Makes the nodes that are one step away from some sites, and returns the first. */
static uint32_t grow(struct call_trees *trees, const struct member *members, uint32_t count,
                     enum direction direction, const uint64_t *weights)
{
    PK_AUTO_VECTOR member_list reached = {0};
    for (uint32_t i = 0; i < count; i++)
        step(trees, &members[i], direction, &reached);
    pk_sort(&reached, by_name);

    struct report *report = trees->report;
    size_t events = trees->event_count;
    PK_AUTO_FREE uint64_t *sums = pk_allocate(events, sizeof *sums);
    uint32_t first_call = PK_NONE;
    for (uint32_t first = 0, past = 0; first < reached.count; first = past) {
        memset(sums, 0, events * sizeof *sums);
        for (; past < reached.count && reached.rows[past].name == reached.rows[first].name; past++)
            for (size_t event = 0; event < events; event++)
                sums[event] += weights[reached.rows[past].origin * events + event];
        if (!reaches_limit(report, sums))
            continue;
        if (trees->depth == CALL_DEPTH_LIMIT) {
            trees->was_cut = true;
            break;
        }
        trees->depth++;
        uint32_t first_child = grow(trees, reached.rows + first, past - first, direction, weights);
        trees->depth--;
        pk_push(
            &report->calls,
            (pk_call){
                .function = trees->sites.rows[reached.rows[first].site].function,
                .first_child = first_child,
                .weights = report_keep(report, (pk_array){sums, trees->event_count, sizeof *sums}),
            });
        link_call(report, &first_call, report->calls.count - 1);
    }
    return first_call;
}

static bool is_outermost(const struct call_trees *trees, uint32_t site)
{
    const struct call_site *sites = trees->sites.rows;
    for (uint32_t up = sites[site].key.parent; up != PK_NONE; up = sites[up].key.parent)
        if (sites[up].key.place == sites[site].key.place)
            return false;
    return true;
}

static void grow_item(struct call_trees *trees, pk_item *item, uint32_t first_site)
{
    PK_AUTO_VECTOR member_list all = {0};
    PK_AUTO_VECTOR member_list outermost = {0};
    for (uint32_t site = first_site; site != PK_NONE; site = trees->sites.rows[site].next_of_item) {
        pk_push(&all, (struct member){NULL, site, site});
        if (is_outermost(trees, site))
            pk_push(&outermost, (struct member){NULL, site, site});
    }
    /* The callers share out the weight that the item is ranked by. */
    if (report_has_flag(trees->report, PK_VIEW_CHILDREN))
        item->callers = grow(trees, outermost.rows, outermost.count, TO_CALLERS, trees->inclusive);
    else
        item->callers = grow(trees, all.rows, all.count, TO_CALLERS, trees->self);
    item->callees = grow(trees, outermost.rows, outermost.count, TO_CALLEES, trees->inclusive);
}

void calls_build(struct report *report, const struct grouping *grouping,
                 const struct item_key *keys)
{
    struct call_trees trees = {
        .report = report,
        .grouping = grouping,
        .event_count = report->shared.events.count,
    };
    build_sites(&trees);
    PK_AUTO_TABLE PK_TABLE(struct {
        struct item_key key;
        uint32_t first_site;
    }) wanted = {0};
    for (uint32_t i = 0; i < report->items.count; i++)
        pk_table_put(&wanted, &keys[i], NULL)->first_site = PK_NONE;
    for (uint32_t site = 0; site < trees.sites.count; site++) {
        struct call_site *row = &trees.sites.rows[site];
        struct item_key key = {.context = row->key.context, .place = row->key.place};
        __auto_type item = pk_table_find(&wanted, &key);
        if (item) {
            row->next_of_item = item->first_site;
            item->first_site = site;
        }
    }
    for (uint32_t i = 0; i < wanted.count; i++)
        grow_item(&trees, &report->items.rows[i], wanted.rows[i].first_site);
    if (trees.was_cut)
        pk_log(report->host, PK_LOG_WARNING,
               "call trees end after %d levels; -f folded has the whole stacks", CALL_DEPTH_LIMIT);

    pk_table_clear(&trees.sites);
    pk_table_clear(&trees.unfolded);
    free(trees.self);
    free(trees.inclusive);
}
