#include "items.h"

#include "calls.h"
#include "diff.h"
#include "metrics.h"
#include "sums.h"

struct ranked {
    uint64_t step; /* 0 unless the view is by time */
    double rank;
    double second_rank;
    const struct item_sums *sums;
    pk_item item;
};

static bool is_shown(const struct report *report, const pk_cell *cells)
{
    PK_EACH_ROW (uint32_t, event, report->shared.shown_events)
        if (report_shows(report, &cells[*event], report->events[*event].base))
            return true;
    return false;
}

static pk_item make_item(struct report *report, const struct grouping *grouping,
                         const struct item_sums *sums)
{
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
        .from_dso = sums->key.from_dso,
        .from_func = sums->key.from_func,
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
        .metrics = metrics_of_item(report, sums->cells),
    };
}

static int compare_texts(const char *a, const char *b)
{
    return a == b ? 0 : strcmp(a ? a : "", b ? b : "");
}

/* Ties go by the keys, so that the order does not depend on that of the input. */
static int by_rank(const void *left, const void *right)
{
    const struct ranked *first = left;
    const struct ranked *second = right;
    if (first->step != second->step)
        return PK_COMPARE(first->step, second->step);
    if (first->rank != second->rank)
        return PK_COMPARE(second->rank, first->rank);
    if (first->second_rank != second->second_rank)
        return PK_COMPARE(second->second_rank, first->second_rank);
    const pk_item *a = &first->item;
    const pk_item *b = &second->item;
    int orders[] = {
        compare_texts(a->func, b->func),
        compare_texts(a->dso, b->dso),
        compare_texts(a->comm, b->comm),
        compare_texts(a->from_func, b->from_func),
        compare_texts(a->from_dso, b->from_dso),
        compare_texts(a->file, b->file),
        PK_COMPARE(a->line, b->line),
        PK_COMPARE(a->addr, b->addr),
        PK_COMPARE(a->pid, b->pid),
        PK_COMPARE(a->tid, b->tid),
        PK_COMPARE(a->cpu, b->cpu),
        PK_COMPARE(a->time, b->time),
    };
    for (size_t i = 0; i < PK_COUNT_OF(orders); i++)
        if (orders[i])
            return orders[i];
    return 0;
}

static void rank(struct report *report, struct ranked *row)
{
    const pk_cell *cells = row->sums->cells;
    row->step = report_step(report, &row->item);
    if (report->shared.comparisons.count) {
        row->item.changes = diff_changes(report, row->sums);
        row->rank = diff_rank(report, row->item.changes);
    } else {
        row->rank = (double)report_weight(report, &cells[report->ranking_event]);
    }
    PK_EACH_ROW (uint32_t, event, report->shared.shown_events)
        if (report->events[*event].base)
            row->second_rank += (double)cells[*event].self / (double)report->events[*event].base;
}

void items_build(struct report *report)
{
    PK_AUTO(grouping_deinit) struct grouping grouping;
    grouping_init(&grouping, report);
    PK_AUTO_TABLE sum_table all_sums = {0};
    if (report_has_flag(report, PK_VIEW_BRANCH))
        sum_branches(&all_sums, report, &grouping);
    else
        sum_stacks(&all_sums, report, &grouping);

    PK_AUTO_VECTOR PK_VECTOR(struct ranked) rows = {0};
    PK_EACH (sums, &all_sums)
        if (is_shown(report, sums->cells))
            pk_push(&rows,
                    (struct ranked){.sums = sums, .item = make_item(report, &grouping, sums)});
    diff_allow_for_rows(report, &all_sums);
    PK_EACH (row, &rows)
        rank(report, row);
    pk_sort(&rows, by_rank);

    PK_AUTO_VECTOR PK_VECTOR(struct item_key) keys = {0};
    report->items.rows = report_allocate(report, rows.count, sizeof(pk_item));
    PK_EACH (row, &rows) {
        report->items.rows[report->items.count++] = row->item;
        pk_push(&keys, row->sums->key);
    }
    if (report_has_flag(report, PK_VIEW_CALL_STACK))
        calls_build(report, &grouping, keys.rows);
    report->shared.items = PK_ARRAY_OF(&report->items);
    report->shared.calls = report_keep(report, PK_ARRAY_OF(&report->calls));
    pk_vector_clear(&report->calls);
}
