#include "items.h"

#include "calls.h"
#include "diff.h"
#include "metrics.h"
#include "sums.h"

/* An item is three times the size of its sums, so it is made only when it is needed. */
struct item_maker {
    struct report report; /* a copy */
    struct grouping grouping;
    sum_list rows; /* the heaviest first */
    pk_item latest;
};

struct ranked {
    double rank;
    struct sum_row *row;
};

static bool is_shown(const struct report *report, const pk_cell *cells)
{
    PK_EACH_ROW (uint32_t, event, report->shared.shown_events)
        if (report_shows(report, &cells[*event], report->events[*event].base))
            return true;
    return false;
}

static struct origin origin_of(const struct grouping *grouping, struct item_key key)
{
    return key.origin ? grouping->origins.rows[key.origin - 1] : (struct origin){0};
}

/* Without its changes, metrics and call trees. */
static pk_item item_of(const struct item_maker *maker, const struct sum_row *sums)
{
    const struct report *report = &maker->report;
    const struct grouping *grouping = &maker->grouping;
    const struct context *context = &grouping->contexts.rows[sums->key.context];
    const struct place *place = &grouping->places.rows[sums->key.place];
    bool inlined =
        place->function != PK_NONE &&
        pk_report_function(&report->shared, place->function)->flags & PK_FUNCTION_INLINED;
    return (pk_item){
        .comm = context->key.comm,
        .labels = context->key.labels,
        .time = context->key.time,
        .dso = place->key.dso,
        .func = place->key.func,
        .file = place->key.file,
        .from_dso = origin_of(grouping, sums->key).key.dso,
        .from_func = origin_of(grouping, sums->key).key.func,
        .addr = place->key.address,
        .pid = context->key.pid,
        .tid = context->key.tid,
        .cpu = context->key.cpu,
        .line = place->key.line,
        .flags = (inlined ? PK_ITEM_INLINED : 0) | (place->has_address ? 0 : PK_ITEM_NO_ADDRESS),
        .function = place->function,
        .callers = PK_NONE,
        .callees = PK_NONE,
        .cells = {sums->cells, report->shared.events.count, sizeof(pk_cell)},
    };
}

static const pk_item *make_item(void *context, uint32_t index)
{
    struct item_maker *maker = context;
    maker->latest = item_of(maker, maker->rows.rows[index]);
    return &maker->latest;
}

static int compare_texts(const char *a, const char *b)
{
    return a == b ? 0 : strcmp(a ? a : "", b ? b : "");
}

static double second_rank(const struct report *report, const struct sum_row *row)
{
    double sum = 0;
    PK_EACH_ROW (uint32_t, event, report->shared.shown_events)
        if (report->events[*event].base)
            sum += (double)row->cells[*event].self / (double)report->events[*event].base;
    return sum;
}

static int by_keys(const struct grouping *grouping, struct item_key first, struct item_key second)
{
    const struct context *a = &grouping->contexts.rows[first.context];
    const struct context *b = &grouping->contexts.rows[second.context];
    const struct place *here = &grouping->places.rows[first.place];
    const struct place *there = &grouping->places.rows[second.place];
    struct origin from = origin_of(grouping, first), other = origin_of(grouping, second);
    int order;
    if ((order = compare_texts(here->key.func, there->key.func)) ||
        (order = compare_texts(here->key.dso, there->key.dso)) ||
        (order = compare_texts(a->key.comm, b->key.comm)) ||
        (order = compare_texts(from.key.func, other.key.func)) ||
        (order = compare_texts(from.key.dso, other.key.dso)) ||
        (order = compare_texts(here->key.file, there->key.file)) ||
        (order = PK_COMPARE(here->key.line, there->key.line)) ||
        (order = PK_COMPARE(here->key.address, there->key.address)) ||
        (order = PK_COMPARE(a->key.pid, b->key.pid)) ||
        (order = PK_COMPARE(a->key.tid, b->key.tid)) ||
        (order = PK_COMPARE(a->key.cpu, b->key.cpu)))
        return order;
    return PK_COMPARE(a->key.time, b->key.time);
}

/* Ties go by the keys, so that the order does not depend on that of the input. */
static int by_rank(const void *left, const void *right, void *context)
{
    const struct item_maker *maker = context;
    const struct ranked *a = left, *b = right;
    if (pk_view_is_by_time(maker->report.shared.view)) {
        const struct context *contexts = maker->grouping.contexts.rows;
        int order = PK_COMPARE(contexts[a->row->key.context].key.time,
                               contexts[b->row->key.context].key.time);
        if (order)
            return order;
    }
    if (a->rank != b->rank)
        return PK_COMPARE(b->rank, a->rank);
    double first = second_rank(&maker->report, a->row),
           second = second_rank(&maker->report, b->row);
    return first != second ? PK_COMPARE(second, first)
                           : by_keys(&maker->grouping, a->row->key, b->row->key);
}

static pk_array changes_of(struct report *report, struct sum_row *row)
{
    return report->shared.comparisons.count
               ? diff_changes(report, &(struct item_sums){row->cells, sum_row_runs(report, row)})
               : (pk_array){0};
}

static void keep_ranked(struct item_maker *maker, struct report *report)
{
    PK_AUTO_VECTOR PK_VECTOR(struct ranked) shown = {0};
    pk_reserve(&shown, maker->rows.count);
    PK_EACH (row, &maker->rows)
        if (is_shown(report, (*row)->cells))
            pk_push(&shown,
                    (struct ranked){
                        report->shared.comparisons.count
                            ? diff_rank(report, changes_of(report, *row))
                            : (double)report_weight(report, &(*row)->cells[report->ranking_event]),
                        *row});
    pk_vector_clear(&maker->rows);
    qsort_r(shown.rows, shown.count, sizeof *shown.rows, by_rank, maker);
    pk_reserve(&maker->rows, shown.count);
    PK_EACH (each, &shown)
        pk_push(&maker->rows, each->row);
}

static bool serves_on_demand(const struct report *report)
{
    return report->draft->exporter_flags & PK_EXPORTER_ITEMS_ON_DEMAND &&
           !(report->draft->flags & PK_DRAFT_SNAPSHOT) && !report->shared.comparisons.count &&
           !report->shared.metrics.count && !report_has_flag(report, PK_VIEW_CALL_STACK);
}

static void make_all(const struct item_maker *maker, struct report *report)
{
    PK_AUTO_VECTOR PK_VECTOR(struct item_key) keys = {0};
    report->items.rows = report_allocate(report, maker->rows.count, sizeof(pk_item));
    PK_EACH (row, &maker->rows) {
        pk_item *item = &report->items.rows[report->items.count++];
        *item = item_of(maker, *row);
        item->metrics = metrics_of_item(report, (*row)->cells);
        item->changes = changes_of(report, *row);
        pk_push(&keys, (*row)->key);
    }
    if (report_has_flag(report, PK_VIEW_CALL_STACK))
        calls_build(report, &maker->grouping, keys.rows);
    report->shared.items = PK_ARRAY_OF(&report->items);
    report->shared.calls = report_keep(report, PK_ARRAY_OF(&report->calls));
    pk_vector_clear(&report->calls);
}

struct item_maker *items_build(struct report *report)
{
    struct item_maker *maker = PK_NEW(struct item_maker);
    maker->report = *report;
    grouping_init(&maker->grouping, report);
    if (report_has_flag(report, PK_VIEW_BRANCH))
        sum_branches(&maker->rows, report, &maker->grouping);
    else
        sum_stacks(&maker->rows, report, &maker->grouping);
    diff_allow_for_rows(report, &maker->rows);
    keep_ranked(maker, report);
    if (!serves_on_demand(report)) {
        make_all(maker, report);
        item_maker_destroy(maker);
        return NULL;
    }
    report->shared.items = (pk_array){NULL, maker->rows.count, sizeof(pk_item)};
    report->shared.make_item = make_item;
    return report->shared.maker = maker;
}

void item_maker_destroy(struct item_maker *maker)
{
    grouping_deinit(&maker->grouping);
    pk_vector_clear(&maker->rows);
    free(maker);
}
