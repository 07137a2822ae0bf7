#include "sections.h"

enum {
    HOT_PERCENT = 5,
    WARM_PERCENT = 1,
    LEAST_ROWS_OF_STEP = 3
};

/* One table of items. */
struct listing {
    struct page *page;
    pk_item_table table;
    /* The figures that come before the keys. `item` is NULL for their columns. */
    void (*add_figures)(const struct listing *listing, struct table *table, const pk_item *item);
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

static void add_share(const struct listing *listing, struct table *table, const pk_item *item,
                      const char *title, uint64_t weight)
{
    double percent = listing->table.base ? 100 * (double)weight / (double)listing->table.base : 0;
    enum style style = percent >= HOT_PERCENT ? RED : percent >= WARM_PERCENT ? YELLOW : PLAIN;
    figure(table, item, title, style, share_text((double)weight, (double)listing->table.base).text);
}

static void add_metrics(const struct listing *listing, struct table *table, const pk_item *item)
{
    pk_array metrics = listing->page->report->metrics;
    for (uint32_t i = 0; i < metrics.count; i++) {
        const pk_metric *metric = PK_ROW(pk_metric, metrics, i);
        if (!(metric->flags & PK_METRIC_COLUMN))
            continue;
        const pk_ratio *ratio = item ? PK_ROW(pk_ratio, item->metrics, i) : &(pk_ratio){0};
        figure(table, item, metric->name, ratio->status ? DIM : PLAIN,
               ratio_text(metric, ratio).text);
    }
}

static void add_one_event(const struct listing *listing, struct table *table, const pk_item *item)
{
    const struct page *page = listing->page;
    const pk_event *event = pk_report_event(page->report, listing->table.event);
    const pk_cell *cell = item ? pk_item_cell(item, listing->table.event) : &(pk_cell){0};
    bool children = page_has_flag(page, PK_VIEW_CHILDREN);
    bool branches = page_has_flag(page, PK_VIEW_BRANCH);
    if (children && !branches)
        add_share(listing, table, item, "Children", cell->inclusive);
    add_share(listing, table, item, branches ? "Share" : "Self", cell->self);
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
    if (listing->table.event == page->report->main_event)
        add_metrics(listing, table, item);
}

static void add_all_events(const struct listing *listing, struct table *table, const pk_item *item)
{
    const struct page *page = listing->page;
    add_share(listing, table, item, "Share",
              item ? weight_of(page, item, listing->table.event) : 0);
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
    add_metrics(listing, table, item);
}

static pk_short_text diff_value(const struct listing *listing, double value)
{
    if (page_has_flag(listing->page, PK_VIEW_DIFF_SHARES))
        return share_text(value, 100);
    return amount_text(pk_report_event(listing->page->report, listing->table.event), value);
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

static void add_change(const struct listing *listing, struct table *table, const pk_item *item)
{
    const pk_change *change =
        item ? PK_ROW(pk_change, item->changes, listing->table.comparison) : &(pk_change){0};
    bool noise = change->flags & PK_CHANGE_NOISE;
    double difference = change->after - change->before;
    enum style style = noise ? DIM : difference > 0 ? RED : GREEN;
    figure(table, item, "Before", PLAIN,
           change->flags & PK_CHANGE_ONLY_AFTER ? "-" : diff_value(listing, change->before).text);
    figure(table, item, "After", PLAIN,
           change->flags & PK_CHANGE_ONLY_BEFORE ? "-" : diff_value(listing, change->after).text);
    PK_AUTO_FREE char *text =
        pk_format("%s%s", difference > 0 ? "+" : "", diff_value(listing, difference).text);
    figure(table, item, "Change", style, text);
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

static const pk_item *item_at(const struct listing *listing, uint32_t row)
{
    return PK_ROW(pk_item, listing->page->report->items,
                  *PK_ROW(uint32_t, listing->table.items, row));
}

static bool begins_step(const struct listing *listing, uint32_t row)
{
    return !row || (pk_view_is_by_time(listing->page->report->view) &&
                    item_at(listing, row)->time != item_at(listing, row - 1)->time);
}

/* Steps of time share the limit on rows, so that the late ones are not cut off. */
static void choose_rows(const struct listing *listing, pk_indexes *rows)
{
    uint32_t all = listing->table.items.count, steps = 0, limit = listing->page->row_limit;
    for (uint32_t row = 0; row < all; row++)
        steps += begins_step(listing, row);
    if (limit && steps > 1)
        limit = PK_MAX(limit / steps, PK_MIN(limit, LEAST_ROWS_OF_STEP));
    for (uint32_t row = 0, first = 0; row < all; row++) {
        first = begins_step(listing, row) ? row : first;
        if (!limit || row - first < limit)
            pk_push(rows, row);
    }
}

static void print_listing(const struct listing *listing)
{
    struct page *page = listing->page;
    PK_AUTO_VECTOR pk_indexes rows = {0};
    choose_rows(listing, &rows);
    uint32_t all = listing->table.items.count, count = rows.count;
    page_gap(page);
    TABLE(table, page);
    listing->add_figures(listing, &table, NULL);
    add_key_columns(&table);
    bool any_few = false;
    for (uint32_t i = 0; i < count; i++) {
        listing->add_figures(listing, &table, item_at(listing, rows.rows[i]));
        add_key_cells(&table, item_at(listing, rows.rows[i]));
        any_few |= has_few_samples(page, item_at(listing, rows.rows[i]));
    }
    if (count)
        table_begin(&table);
    else
        page_line(page, PLAIN, 0, "No row passes the filters.");
    for (uint32_t i = 0; i < count; i++) {
        table_print_row(&table, i);
        print_calls(page, item_at(listing, rows.rows[i]), listing->table.event);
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
        print_listing(&(struct listing){page, *table, combined ? add_all_events : add_one_event});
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
        print_listing(&(struct listing){page, *table, add_change});
}

void print_items(struct page *page)
{
    const pk_report *report = page->report;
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
        if (!combined)
            print_event(page, *event, false);
    }
    if (combined && report->events.count)
        print_event(page, report->main_event, true);
}
