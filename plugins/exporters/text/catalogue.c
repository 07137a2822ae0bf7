#include "sections.h"

static void print_events(struct page *page)
{
    TABLE(table, page);
    table_column(&table, WORDS, "Kind");
    table_column(&table, WORDS, "Event");
    table_column(&table, WORDS, "Here");
    table_column(&table, NAMES, "Description");
    PK_EACH_ROW (pk_event, event, page->report->events) {
        bool opens = !(event->flags & PK_EVENT_UNSUPPORTED);
        table_cell(&table, DIM, event->category);
        table_cell(&table, opens ? PLAIN : DIM, event->name);
        table_cell(&table, opens ? GREEN : DIM, opens ? "opens" : "not available");
        table_format(&table, "%s%s%s%s", event->flags & PK_EVENT_APPROXIMATE ? "approximate: " : "",
                     event->source ? event->source : "",
                     event->source && event->description ? "; " : "",
                     event->description ? event->description : "");
    }
    page_gap(page);
    table_print(&table);
}

static void print_metrics(struct page *page)
{
    TABLE(table, page);
    table_column(&table, WORDS, "Metric");
    table_column(&table, WORDS, "Unit");
    table_column(&table, NAMES, "Description");
    PK_EACH_ROW (pk_metric, metric, page->report->metrics) {
        table_cell(&table, PLAIN, metric->name);
        table_cell(&table, DIM, metric->unit);
        table_cell(&table, PLAIN, metric->description);
    }
    page_gap(page);
    table_print(&table);
}

bool print_catalogue(struct page *page)
{
    const pk_report *report = page->report;
    PK_EACH_ROW (pk_event, event, report->events)
        if (!(event->flags & PK_EVENT_LISTED))
            return false;
    if (!report->events.count && !report->metrics.count)
        return false;
    PK_EACH_ROW (pk_source, source, report->sources)
        if (pk_source_property(source, "pmu"))
            page_line(page, PLAIN, 0, "PMU: %s", pk_source_property(source, "pmu"));
    if (report->events.count)
        print_events(page);
    if (report->metrics.count)
        print_metrics(page);
    return true;
}
