#include "sections.h"

enum {
    FIGURES_PER_TABLE = 6
};

pk_short_text scope_text(const char *comm, int32_t pid, int32_t tid, int32_t cpu)
{
    PK_AUTO_VECTOR pk_scratch text = {0};
    pk_text_append(&text, "%.30s", comm ? comm : "");
    if (pid >= 0)
        pk_text_append(&text, "%s%d", text.count ? " " : "", pid);
    if (tid >= 0)
        pk_text_append(&text, "%s%d", pid >= 0 ? "/" : text.count ? " " : "", tid);
    if (cpu >= 0)
        pk_text_append(&text, "%sCPU %d", text.count ? " " : "", cpu);
    pk_short_text result;
    snprintf(result.text, sizeof result.text, "%s", text.rows);
    return result;
}

static pk_short_text count_text(const pk_event *event, const pk_count *count)
{
    if (count->status == PK_NOT_SUPPORTED)
        return (pk_short_text){"not supported"};
    return count->status ? (pk_short_text){"not counted"}
                         : amount_text(event, (double)count->value);
}

static bool is_scaled(const pk_count *count)
{
    return !count->status && count->running < count->enabled && count->value != count->raw;
}

static void print_totals(struct page *page, const pk_counter_row *total)
{
    const pk_report *report = page->report;
    page_gap(page);
    TABLE(table, page);
    table_column(&table, FIGURES, "");
    table_column(&table, WORDS, "");
    table_column(&table, WORDS, "");
    table_column(&table, NAMES, "");
    PK_AUTO_VECTOR pk_scratch caveats = {0};
    PK_EACH_ROW (uint32_t, index, report->shown_events) {
        const pk_event *event = pk_report_event(report, *index);
        const pk_count *count = PK_ROW(pk_count, total->counts, *index);
        if (!(event->flags & PK_EVENT_COUNTED))
            continue;
        table_cell(&table, count->status ? DIM : BOLD, count_text(event, count).text);
        table_format(&table, "%s%s", event->name,
                     event->side == PK_SIDE_BEFORE ? ", before"
                     : event->side                 ? ", after"
                                                   : "");
        PK_AUTO_VECTOR pk_scratch remarks = {0};
        if (report->runs > 1 && !count->status && count->value)
            pk_text_append(&remarks, "+- %s", share_text(count->spread, (double)count->value).text);
        if (is_scaled(count))
            pk_text_append(&remarks, "%sscaled from %s of the time", remarks.count ? ", " : "",
                           share_text((double)count->running, (double)count->enabled).text);
        table_cell(&table, PLAIN, remarks.rows);
        const char *text = event_caveats(event, &caveats);
        table_cell(&table, DIM, *text ? text + 1 : text);
    }
    for (uint32_t i = 0; i < report->metrics.count; i++) {
        const pk_metric *metric = PK_ROW(pk_metric, report->metrics, i);
        const pk_ratio *ratio = PK_ROW(pk_ratio, total->metrics, i);
        if (ratio->status == PK_NOT_SUPPORTED && !page_has_flag(page, PK_VIEW_COMBINED))
            continue;
        table_cell(&table, ratio->status ? DIM : GREEN, ratio_text(metric, ratio).text);
        table_cell(&table, PLAIN, metric->name);
        table_cell(&table, PLAIN, "");
        table_cell(&table, DIM, pk_same_text(metric->unit, "%") ? "" : metric->unit);
    }
    table_print(&table);
}

/* A column is an event's index, or the number of events plus a metric's. */
static void add_figure(struct table *table, const pk_counter_row *row, uint32_t column)
{
    const pk_report *report = table->page->report;
    if (column >= report->events.count) {
        uint32_t metric = column - report->events.count;
        table_cell(table, PLAIN,
                   ratio_text(PK_ROW(pk_metric, report->metrics, metric),
                              PK_ROW(pk_ratio, row->metrics, metric))
                       .text);
        return;
    }
    const pk_count *count = PK_ROW(pk_count, row->counts, column);
    pk_short_text text = count_text(pk_report_event(report, column), count);
    if (is_scaled(count))
        table_format(table, "%s (%.0f%%)", text.text,
                     100 * (double)count->running / (double)count->enabled);
    else
        table_cell(table, count->status ? DIM : PLAIN, text.text);
}

static void print_rows(struct page *page, uint32_t flags, const uint32_t *columns, uint32_t count)
{
    const pk_report *report = page->report;
    TABLE(table, page);
    table_column(&table, FIGURES, flags ? "Until" : "");
    table_column(&table, NAMES, "");
    for (uint32_t i = 0; i < count; i++)
        table_column(
            &table, FIGURES,
            columns[i] < report->events.count
                ? pk_report_event(report, columns[i])->name
                : PK_ROW(pk_metric, report->metrics, columns[i] - report->events.count)->name);
    for (uint32_t index = 1; index < report->counters.count; index++) {
        const pk_counter_row *row = PK_ROW(pk_counter_row, report->counters, index);
        if ((row->flags & PK_COUNT_INTERVAL) != flags)
            continue;
        if (flags)
            table_format(&table, "%.3f s", (double)row->end / 1e9);
        else
            table_cell(&table, PLAIN, "");
        table_cell(&table, PLAIN, scope_text(row->comm, row->pid, row->tid, row->cpu).text);
        for (uint32_t i = 0; i < count; i++)
            add_figure(&table, row, columns[i]);
    }
    if (table.cells.count > table.columns.count) {
        page_gap(page);
        table_print(&table);
    }
}

static void print_breakdown(struct page *page, uint32_t flags, bool with_counts)
{
    const pk_report *report = page->report;
    PK_AUTO_VECTOR pk_indexes columns = {0};
    PK_EACH_ROW (uint32_t, index, report->shown_events) {
        const pk_event *event = pk_report_event(report, *index);
        if (with_counts && event->flags & PK_EVENT_COUNTED && event->status != PK_NOT_SUPPORTED)
            pk_push(&columns, *index);
    }
    const pk_counter_row *total = report->counters.rows;
    for (uint32_t i = 0; i < report->metrics.count; i++)
        if (PK_ROW(pk_ratio, total->metrics, i)->status != PK_NOT_SUPPORTED)
            pk_push(&columns, report->events.count + i);
    for (uint32_t first = 0; first < columns.count; first += FIGURES_PER_TABLE)
        print_rows(page, flags, columns.rows + first,
                   PK_MIN(columns.count - first, FIGURES_PER_TABLE));
}

void print_counters(struct page *page, bool skip_interval_counts)
{
    const pk_report *report = page->report;
    if (!report->counters.count)
        return;
    print_breakdown(page, PK_COUNT_INTERVAL, !skip_interval_counts);
    /* Under a table of hotspots, the summary of each process is its metrics. */
    print_breakdown(page, 0, !page_has_flag(page, PK_VIEW_COMBINED) || !report->metrics.count);
    print_totals(page, report->counters.rows);
}
