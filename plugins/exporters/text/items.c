#include "sections.h"

#include "export/events.h"

enum {
    HOT_PERCENT = 5,
    WARM_PERCENT = 1,
    LEAST_ROWS_OF_STEP = 3,
    MOST_ROWS_KEPT = 50000 /* a longer table is made twice, to measure it and to print it */
};

/* One table of items. */
struct item_list {
    struct page *page;
    pk_item_table table;
    /* The figures that come before the keys. `item` is NULL for their columns. */
    void (*add_figures)(const struct item_list *list, struct table *table, const pk_item *item);
};

static uint64_t weight_of(const struct page *page, const pk_item *item, uint32_t event)
{
    const pk_cell *cell = pk_item_cell(item, event);
    return page_has_flag(page, PK_VIEW_CHILDREN) ? cell->inclusive : cell->self;
}

/* Adds the column if `item` is NULL, and otherwise its cell. */
static void figure(struct table *table, const pk_item *item, const char *title, enum style style,
                   const char *text)
{
    if (item)
        table_cell(table, style, text);
    else
        table_column(table, FIGURES, title);
}

static void add_share(const struct item_list *list, struct table *table, const pk_item *item,
                      const char *title, uint64_t weight)
{
    double percent = list->table.base ? 100 * (double)weight / (double)list->table.base : 0;
    enum style style = percent >= HOT_PERCENT ? RED : percent >= WARM_PERCENT ? YELLOW : PLAIN;
    figure(table, item, title, style, share_text((double)weight, (double)list->table.base).text);
}

static void add_metrics(const struct item_list *list, struct table *table, const pk_item *item)
{
    pk_array metrics = list->page->report->metrics;
    for (uint32_t i = 0; i < metrics.count; i++) {
        const pk_metric *metric = PK_ROW(pk_metric, metrics, i);
        if (!(metric->flags & PK_METRIC_COLUMN))
            continue;
        const pk_ratio *ratio = item ? PK_ROW(pk_ratio, item->metrics, i) : &(pk_ratio){0};
        figure(table, item, metric->name, ratio->status ? DIM : PLAIN,
               ratio_text(metric, ratio).text);
    }
}

static void add_one_event(const struct item_list *list, struct table *table, const pk_item *item)
{
    const struct page *page = list->page;
    const pk_event *event = pk_report_event(page->report, list->table.event);
    const pk_cell *cell = item ? pk_item_cell(item, list->table.event) : &(pk_cell){0};
    bool children = page_has_flag(page, PK_VIEW_CHILDREN);
    bool branches = page_has_flag(page, PK_VIEW_BRANCH);
    if (children && !branches)
        add_share(list, table, item, "Children", cell->inclusive);
    add_share(list, table, item, branches ? "Share" : "Self", cell->self);
    if (page_has_flag(page, PK_VIEW_HIDE_COUNT))
        return;
    if (branches || !(event->flags & (PK_EVENT_EXACT | PK_EVENT_DERIVED)))
        figure(table, item, branches ? "Branches" : "Samples", PLAIN,
               pk_grouped(children ? cell->inclusive_samples : cell->samples).text);
    if (!branches)
        figure(table, item,
               !strcmp(event->unit, "ns")      ? "Time"
               : !strcmp(event->unit, "bytes") ? "Size"
                                               : "Count",
               PLAIN, amount_text(event, (double)(children ? cell->inclusive : cell->self)).text);
    if (list->table.event == page->report->main_event)
        add_metrics(list, table, item);
}

static void add_all_events(const struct item_list *list, struct table *table, const pk_item *item)
{
    const struct page *page = list->page;
    add_share(list, table, item, "Share", item ? weight_of(page, item, list->table.event) : 0);
    PK_EACH_ROW (uint32_t, index, page->report->shown_events) {
        const pk_event *event = pk_report_event(page->report, *index);
        double weight = item ? (double)weight_of(page, item, *index) : 0;
        if (event->flags & PK_EVENT_SAMPLED)
            figure(table, item, event->name, event->status ? DIM : PLAIN,
                   event->status ? "n/a"
                   : page_has_flag(page, PK_VIEW_HIDE_COUNT)
                       ? share_text(weight, (double)event->base).text
                       : amount_text(event, weight).text);
    }
    add_metrics(list, table, item);
}

static pk_short_text growth_text(const pk_change *change)
{
    pk_short_text result = {"new"};
    if (change->flags & PK_CHANGE_ONLY_BEFORE)
        return (pk_short_text){"gone"};
    if (!(change->flags & PK_CHANGE_ONLY_AFTER))
        snprintf(result.text, sizeof result.text, "%+.1f%%",
                 change->before > 0 ? 100 * (change->after / change->before - 1) : 0);
    return result;
}

static void add_change(const struct item_list *list, struct table *table, const pk_item *item)
{
    const pk_change *change =
        item ? PK_ROW(pk_change, item->changes, list->table.comparison) : &(pk_change){0};
    const pk_event *event = pk_report_event(list->page->report, list->table.event);
    bool noise = change->flags & PK_CHANGE_NOISE;
    double difference = change->after - change->before;
    enum style style = noise ? DIM : difference > 0 ? RED : GREEN;
    figure(table, item, "Before", PLAIN,
           change->flags & PK_CHANGE_ONLY_AFTER
               ? "-"
               : diff_value_text(list->page, event, change->before).text);
    figure(table, item, "After", PLAIN,
           change->flags & PK_CHANGE_ONLY_BEFORE
               ? "-"
               : diff_value_text(list->page, event, change->after).text);
    figure(table, item, "Change", style, difference_text(list->page, event, change).text);
    figure(table, item, "Growth", style, growth_text(change).text);
    figure(table, item, "", DIM, noise ? "noise" : "");
}

static bool has_few_samples(const struct page *page, const pk_item *item)
{
    for (uint32_t i = 0; i < item->metrics.count; i++)
        if (PK_ROW(pk_ratio, item->metrics, i)->status == PK_FEW_SAMPLES &&
            PK_ROW(pk_metric, page->report->metrics, i)->flags & PK_METRIC_COLUMN)
            return true;
    return false;
}

static const pk_item *item_at(const struct item_list *list, uint32_t row)
{
    return pk_report_item(list->page->report, *PK_ROW(uint32_t, list->table.items, row));
}

static bool begins_step(const struct item_list *list, uint32_t row)
{
    if (!row || !pk_view_is_by_time(list->page->report->view))
        return !row;
    uint64_t time = item_at(list, row)->time;
    return time != item_at(list, row - 1)->time;
}

/* Steps of time share the limit on rows, so that the late ones are not cut off. */
static void choose_rows(const struct item_list *list, pk_indexes *rows)
{
    uint32_t all = list->table.items.count, steps = 0, limit = list->page->row_limit;
    for (uint32_t row = 0; row < all; row++)
        steps += begins_step(list, row);
    if (limit && steps > 1)
        limit = PK_MAX(limit / steps, PK_MIN(limit, LEAST_ROWS_OF_STEP));
    for (uint32_t row = 0, first = 0; row < all; row++) {
        first = begins_step(list, row) ? row : first;
        if (!limit || row - first < limit)
            pk_push(rows, row);
    }
}

/* A name keeps only what tells it from the others in this table and its trees. */
static void shorten_names(const struct item_list *list, const pk_indexes *rows)
{
    struct page *page = list->page;
    pk_short_names_clear(&page->names);
    bool has_long_name = page->report->calls.count;
    for (uint32_t i = 0; i < rows->count && !has_long_name; i++) {
        const pk_item *item = item_at(list, rows->rows[i]);
        has_long_name = pk_name_may_shorten(item->func) || pk_name_may_shorten(item->from_func);
    }
    if (page->has_full_names || !has_long_name)
        return;
    PK_EACH (row, rows) {
        pk_short_names_add(&page->names, item_at(list, *row)->func);
        pk_short_names_add(&page->names, item_at(list, *row)->from_func);
    }
    PK_EACH_ROW (pk_call, call, page->report->calls)
        pk_short_names_add(&page->names, pk_report_function(page->report, call->function)->name);
    pk_short_names_make(&page->names);
}

static void add_row(const struct item_list *list, struct table *table, const pk_item *item,
                    bool keeps_others)
{
    if (!keeps_others)
        table_forget_rows(table);
    list->add_figures(list, table, item);
    add_key_cells(table, item);
}

static void print_list(const struct item_list *list)
{
    struct page *page = list->page;
    PK_AUTO_VECTOR pk_indexes rows = {0};
    choose_rows(list, &rows);
    shorten_names(list, &rows);
    uint32_t all = list->table.items.count, count = rows.count;
    page_gap(page);
    TABLE(table, page);
    list->add_figures(list, &table, NULL);
    add_key_columns(&table);
    bool any_few = false, keeps_rows = count <= MOST_ROWS_KEPT;
    for (uint32_t i = 0; i < count; i++) {
        const pk_item *item = item_at(list, rows.rows[i]);
        add_row(list, &table, item, keeps_rows);
        any_few |= has_few_samples(page, item);
    }
    if (count)
        table_begin(&table);
    else
        page_line(page, PLAIN, 0, "No row passes the filters.");
    for (uint32_t i = 0; i < count; i++) {
        const pk_item *item = item_at(list, rows.rows[i]);
        if (!keeps_rows)
            add_row(list, &table, item, false);
        table_print_row(&table, keeps_rows ? i : 0);
        print_calls(page, item, list->table.event);
    }
    if (count < all)
        page_line(page, DIM, 0, "%s more rows; --set text.rows=0 shows them all",
                  pk_grouped(all - count).text);
    if (any_few)
        page_line(page, DIM, 0, "~ from fewer than %d samples: too few to trust",
                  PK_ENOUGH_SAMPLES);
}

static void print_event(struct page *page, uint32_t index, bool combined)
{
    const pk_event *event = pk_report_event(page->report, index);
    PK_EACH_ROW (pk_item_table, table, page->report->tables) {
        if (table->event != index)
            continue;
        if (table->process) {
            page_gap(page);
            page_line(page, BOLD, 2, "Process %d, %s: %s of %s", table->pid, table->process,
                      share_text((double)table->base, (double)event->base).text, event->name);
        }
        print_list(&(struct item_list){page, *table, combined ? add_all_events : add_one_event});
    }
}

static void print_comparison(struct page *page, const pk_item_table *table)
{
    const pk_comparison *comparison =
        PK_ROW(pk_comparison, page->report->comparisons, table->comparison);
    const pk_event *before = pk_report_event(page->report, comparison->before);
    const pk_change *total = &comparison->total;
    page_gap(page);
    print_event_summary(page, before);
    print_event_summary(page, pk_report_event(page->report, comparison->after));
    page_line(page, BOLD, 2, "Total: %s%s, %s%s", total->after > total->before ? "+" : "",
              amount_text(before, total->after - total->before).text, growth_text(total).text,
              total->flags & PK_CHANGE_NOISE ? ", within sampling noise" : "");
    if (table->items.count)
        print_list(&(struct item_list){page, *table, add_change});
}

void print_items(struct page *page)
{
    const pk_report *report = page->report;
    if (report->comparisons.count)
        print_causes(page);
    PK_EACH_ROW (pk_item_table, table, report->tables)
        if (table->comparison != PK_NONE)
            print_comparison(page, table);
    if (report->comparisons.count)
        return;

    bool combined = page_has_flag(page, PK_VIEW_COMBINED);
    page_gap(page);
    PK_EACH_ROW (uint32_t, event, report->shown_events) {
        if (!(pk_report_event(report, *event)->flags & PK_EVENT_SAMPLED))
            continue;
        if (!combined)
            page_gap(page);
        print_event_summary(page, pk_report_event(report, *event));
        if (report->view->flags & (PK_VIEW_CHILDREN | PK_VIEW_CALL_STACK) &&
            export_lacks_stacks(report, *event))
            page_line(
                page, YELLOW, 2,
                "It was recorded without stacks, so no figure includes what a function calls.");
        if (!combined)
            print_event(page, *event, false);
    }
    if (combined && report->events.count)
        print_event(page, report->main_event, true);
}
