#include "tables.h"

#include <math.h>

struct ranked {
    uint64_t step;
    double rank;
    uint32_t item;
};

struct process {
    int32_t key;
    const char *name;
    uint64_t weight;
    pk_indexes items;
};

typedef PK_VECTOR(pk_item_table) table_list;

/* Ties keep the report's order. */
static int by_rank(const void *left, const void *right)
{
    const struct ranked *a = left;
    const struct ranked *b = right;
    if (a->step != b->step)
        return PK_COMPARE(a->step, b->step);
    return a->rank != b->rank ? PK_COMPARE(b->rank, a->rank) : PK_COMPARE(a->item, b->item);
}

/* Negative if the item is not in the table. */
static double rank_in(const struct report *report, const pk_item_table *table, const pk_item *item)
{
    if (table->comparison != PK_NONE) {
        const pk_change *change = PK_ROW(pk_change, item->changes, table->comparison);
        return change->before > 0 || change->after > 0 ? fabs(change->after - change->before) : -1;
    }
    if (report_has_flag(report, PK_VIEW_COMBINED))
        return 0;
    const pk_cell *cell = pk_item_cell(item, table->event);
    return report_shows(report, cell, table->base) ? (double)report_weight(report, cell) : -1;
}

static struct ranked ranked_in(const struct report *report, const pk_item_table *table,
                               uint32_t index)
{
    const pk_item *item = pk_report_item(&report->shared, index);
    return (struct ranked){report_step(report, item), rank_in(report, table, item), index};
}

static void rank_anew(const struct report *report, const pk_item_table *table, uint32_t *items)
{
    PK_AUTO_VECTOR PK_VECTOR(struct ranked) rows = {0};
    for (uint32_t i = 0; i < table->items.count; i++)
        pk_push(&rows, ranked_in(report, table, items[i]));
    pk_sort(&rows, by_rank);
    PK_EACH (row, &rows)
        *items++ = row->item;
}

static void add_table(struct report *report, table_list *tables, pk_item_table table,
                      const pk_indexes *candidates)
{
    uint32_t *items = report_allocate(report, candidates->count, sizeof *items);
    table.items = (pk_array){items, 0, sizeof *items};
    struct ranked last = {0};
    bool is_in_order = true; /* as it is for the event that the report is ranked by */
    PK_EACH (item, candidates) {
        struct ranked row = ranked_in(report, &table, *item);
        if (row.rank < 0)
            continue;
        is_in_order &= !table.items.count || by_rank(&last, &row) < 0;
        items[table.items.count++] = *item;
        last = row;
    }
    if (!is_in_order)
        rank_anew(report, &table, items);
    pk_push(tables, table);
}

static void add_processes(struct report *report, table_list *tables, uint32_t event)
{
    PK_AUTO_TABLE PK_TABLE(struct process) processes = {0};
    for (uint32_t i = 0; i < report->shared.items.count; i++) {
        struct process *process =
            pk_table_put(&processes, &pk_report_item(&report->shared, i)->pid, NULL);
        pk_push(&process->items, i);
    }
    PK_EACH_ROW (pk_weight, weight, report->shared.weights) {
        const pk_thread *thread = pk_report_thread(&report->shared, weight->thread);
        struct process *process = pk_table_find(&processes, &thread->pid);
        if (process) {
            process->name = thread->process;
            process->weight += weight->event == event ? weight->weight : 0;
        }
    }
    PK_EACH (process, &processes) {
        pk_item_table table = {event, PK_NONE, process->key, .base = process->weight,
                               .process = process->name ? process->name : "unnamed"};
        add_table(report, tables, table, &process->items);
        pk_vector_clear(&process->items);
    }
}

void tables_build(struct report *report)
{
    pk_report *shared = &report->shared;
    PK_AUTO_VECTOR table_list tables = {0};
    PK_AUTO_VECTOR pk_indexes all = {0};
    for (uint32_t i = 0; i < report->shared.items.count; i++)
        pk_push(&all, i);
    for (uint32_t i = 0; i < shared->comparisons.count; i++) {
        uint32_t before = PK_ROW(pk_comparison, shared->comparisons, i)->before;
        add_table(report, &tables, (pk_item_table){before, i, .pid = -1}, &all);
    }
    PK_EACH_ROW (uint32_t, index, shared->shown_events) {
        const pk_event *event = &report->events[*index];
        if (shared->comparisons.count || !(event->flags & PK_EVENT_SAMPLED) ||
            (report_has_flag(report, PK_VIEW_COMBINED) && *index != shared->main_event))
            continue;
        if (report_has_flag(report, PK_VIEW_PER_PROCESS) && all.count)
            add_processes(report, &tables, *index);
        else if (event->samples || event->base)
            add_table(report, &tables, (pk_item_table){*index, PK_NONE, -1, .base = event->base},
                      &all);
    }
    shared->tables = report_keep(report, PK_ARRAY_OF(&tables));
}
