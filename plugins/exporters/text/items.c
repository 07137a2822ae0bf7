#include "sections.h"

enum {
    HOT_PERCENT = 5,
    WARM_PERCENT = 1
};

struct listed {
    double rank;
    const pk_item *item;
};

/* One table of items. */
struct listing {
    struct page *page;
    uint32_t event; /* that of its shares */
    uint64_t base;
    uint32_t comparison; /* in a diff */
    PK_VECTOR(struct listed) rows;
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
    double percent = listing->base ? 100 * (double)weight / (double)listing->base : 0;
    enum style style = percent >= HOT_PERCENT ? RED : percent >= WARM_PERCENT ? YELLOW : PLAIN;
    figure(table, item, title, style, share_text((double)weight, (double)listing->base).text);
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
    const pk_event *event = pk_report_event(page->report, listing->event);
    const pk_cell *cell = item ? pk_item_cell(item, listing->event) : &(pk_cell){0};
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
        figure(table, item, strcmp(event->unit, "ns") ? "Count" : "Time", PLAIN,
               amount_text(event, (double)(children ? cell->inclusive : cell->self)).text);
    if (listing->event == page->report->main_event)
        add_metrics(listing, table, item);
}

static void add_all_events(const struct listing *listing, struct table *table, const pk_item *item)
{
    const struct page *page = listing->page;
    add_share(listing, table, item, "Share", item ? weight_of(page, item, listing->event) : 0);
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
    return amount_text(pk_report_event(listing->page->report, listing->event), value);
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
        item ? PK_ROW(pk_change, item->changes, listing->comparison) : &(pk_change){0};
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

/* Ties keep the report's order. */
static int by_rank(const void *left, const void *right)
{
    const struct listed *a = left;
    const struct listed *b = right;
    return a->rank != b->rank ? PK_COMPARE(b->rank, a->rank) : PK_COMPARE(a->item, b->item);
}

static bool has_few_samples(const struct page *page, const pk_item *item)
{
    for (uint32_t i = 0; i < item->metrics.count; i++)
        if (PK_ROW(pk_ratio, item->metrics, i)->status == PK_FEW_SAMPLES &&
            PK_ROW(pk_metric, page->report->metrics, i)->flags & PK_METRIC_COLUMN)
            return true;
    return false;
}

static void print_listing(struct listing *listing)
{
    struct page *page = listing->page;
    pk_sort(&listing->rows, by_rank);
    uint32_t count =
        page->row_limit ? PK_MIN(listing->rows.count, page->row_limit) : listing->rows.count;
    page_gap(page);
    TABLE(table, page);
    listing->add_figures(listing, &table, NULL);
    add_key_columns(&table);
    bool any_few = false;
    for (uint32_t i = 0; i < count; i++) {
        listing->add_figures(listing, &table, listing->rows.rows[i].item);
        add_key_cells(&table, listing->rows.rows[i].item);
        any_few |= has_few_samples(page, listing->rows.rows[i].item);
    }
    if (count)
        table_begin(&table);
    else
        page_line(page, PLAIN, 0, "No row passes the filters.");
    for (uint32_t i = 0; i < count; i++) {
        table_print_row(&table, i);
        print_calls(page, listing->rows.rows[i].item, listing->event);
    }
    if (count < listing->rows.count)
        page_line(page, DIM, 0, "%s more rows; --set text.rows=0 shows them all",
                  pk_grouped(listing->rows.count - count).text);
    if (any_few)
        page_line(page, DIM, 0, "~ from fewer than %d samples: too few to trust",
                  PK_ENOUGH_SAMPLES);
    pk_vector_clear(&listing->rows);
}

static void offer_row(struct listing *listing, const pk_item *item, bool combined)
{
    const struct page *page = listing->page;
    double least = page->report->view->limit_percent / 100 * (double)listing->base;
    const pk_cell *cell = pk_item_cell(item, listing->event);
    double weight = (double)weight_of(page, item, listing->event);
    bool seen = page_has_flag(page, PK_VIEW_CHILDREN) ? cell->inclusive_samples : cell->samples;
    if (combined || (seen && weight >= least))
        pk_push(&listing->rows, (struct listed){combined ? 0 : weight, item});
}

struct process {
    int32_t key;
    const char *name;
    uint64_t weight;
    PK_VECTOR(const pk_item *) items;
};

static void print_by_process(struct listing *listing, bool combined)
{
    const pk_report *report = listing->page->report;
    PK_AUTO_TABLE PK_TABLE(struct process) processes = {0};
    PK_EACH_ROW (pk_item, item, report->items) {
        struct process *process = pk_table_put(&processes, &item->pid, NULL);
        pk_push(&process->items, item);
    }
    PK_EACH_ROW (pk_weight, weight, report->weights) {
        const pk_thread *thread = pk_report_thread(report, weight->thread);
        struct process *process = pk_table_find(&processes, &thread->pid);
        if (process) {
            process->name = thread->process;
            process->weight += weight->event == listing->event ? weight->weight : 0;
        }
    }
    const pk_event *event = pk_report_event(report, listing->event);
    PK_EACH (process, &processes) {
        page_gap(listing->page);
        page_line(listing->page, BOLD, 2, "Process %d, %s: %s of %s", process->key,
                  process->name ? process->name : "unnamed",
                  share_text((double)process->weight, (double)event->base).text, event->name);
        listing->base = process->weight;
        PK_EACH (item, &process->items)
            offer_row(listing, *item, combined);
        pk_vector_clear(&process->items);
        print_listing(listing);
    }
}

static void print_event(struct page *page, uint32_t event, bool combined)
{
    struct listing listing = {
        .page = page,
        .event = event,
        .base = pk_report_event(page->report, event)->base,
        .add_figures = combined ? add_all_events : add_one_event,
    };
    if (page_has_flag(page, PK_VIEW_PER_PROCESS) && page->report->items.count) {
        print_by_process(&listing, combined);
    } else if (pk_report_event(page->report, event)->samples || listing.base) {
        PK_EACH_ROW (pk_item, item, page->report->items)
            offer_row(&listing, item, combined);
        print_listing(&listing);
    }
}

static void print_comparison(struct page *page, uint32_t index)
{
    const pk_comparison *comparison = PK_ROW(pk_comparison, page->report->comparisons, index);
    const pk_event *before = pk_report_event(page->report, comparison->before);
    const pk_change *total = &comparison->total;
    page_gap(page);
    print_event_summary(page, before);
    print_event_summary(page, pk_report_event(page->report, comparison->after));
    page_line(page, BOLD, 2, "Total: %s%s, %s%s", total->after > total->before ? "+" : "",
              amount_text(before, total->after - total->before).text, growth_text(total).text,
              total->flags & PK_CHANGE_NOISE ? ", within sampling noise" : "");

    struct listing listing = {
        .page = page,
        .event = comparison->before,
        .comparison = index,
        .add_figures = add_change,
    };
    PK_EACH_ROW (pk_item, item, page->report->items) {
        const pk_change *change = PK_ROW(pk_change, item->changes, index);
        double difference = change->after - change->before;
        if (change->before > 0 || change->after > 0)
            pk_push(&listing.rows,
                    (struct listed){difference < 0 ? -difference : difference, item});
    }
    if (listing.rows.count)
        print_listing(&listing);
}

void print_items(struct page *page)
{
    const pk_report *report = page->report;
    for (uint32_t i = 0; i < report->comparisons.count; i++)
        print_comparison(page, i);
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
