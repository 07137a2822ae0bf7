#include "sections.h"

#include "export/replay.h"

enum {
    DETAILED_ROWS = 3, /* of each event get a histogram */
    BAR_WIDTH = 40,
    SLOWEST_SHOWN = 3,
    CALLERS_SHOWN = 5
};

static const char *name_of(const struct page *page, const pk_function *function,
                           pk_scratch *scratch)
{
    return page->has_full_names ? function->name : pk_bare_name(function->name, scratch);
}

static void add_duration(struct table *table, uint64_t nanoseconds)
{
    table_cell(table, PLAIN, pk_duration((double)nanoseconds).text);
}

static void add_row(struct table *table, const pk_latency *row, bool has_errors)
{
    PK_AUTO_VECTOR pk_scratch scratch = {0};
    PK_AUTO_VECTOR pk_scratch text = {0};
    table_cell(table, PLAIN, pk_grouped(row->calls).text);
    if (has_errors)
        table_cell(table, RED, row->errors ? pk_grouped(row->errors).text : "");
    const uint64_t lengths[] = {row->total, row->p50, row->p90, row->p99, row->max};
    for (size_t i = 0; i < PK_COUNT_OF(lengths); i++)
        add_duration(table, lengths[i]);
    const pk_function *function = pk_report_function(table->page->report, row->function);
    pk_text_append(&text, "%s", name_of(table->page, function, &scratch));
    PK_EACH_ROW (pk_failure, failure, row->failures)
        pk_text_append(&text, "%s%s %s", failure == row->failures.rows ? "  " : ", ",
                       pk_grouped(failure->calls).text, failure->name);
    table_cell(table, PLAIN, text.rows);
}

static void print_table(struct page *page, pk_array rows)
{
    bool has_errors = false;
    PK_EACH_ROW (pk_latency, row, rows)
        has_errors |= row->errors > 0;
    TABLE(table, page);
    static const char *const titles[] = {"Calls", "Errors", "Total", "p50", "p90", "p99", "Max"};
    for (size_t i = 0; i < PK_COUNT_OF(titles); i++)
        if (has_errors || strcmp(titles[i], "Errors") != 0)
            table_column(&table, FIGURES, titles[i]);
    table_column(&table, NAMES, "Function");
    uint32_t shown = page->row_limit ? PK_MIN(page->row_limit, rows.count) : rows.count;
    for (uint32_t i = 0; i < shown; i++)
        add_row(&table, PK_ROW(pk_latency, rows, i), has_errors);
    table_print(&table);
    if (shown < rows.count)
        page_line(page, DIM, 0, "%u more rows; --set text.rows=0 shows them all",
                  rows.count - shown);
}

static void print_histogram(struct page *page, const pk_latency *row)
{
    uint64_t most = 0;
    PK_EACH_ROW (uint64_t, calls, row->histogram)
        most = PK_MAX(most, *calls);
    TABLE(table, page);
    table_column(&table, FIGURES, "From");
    table_column(&table, FIGURES, "Calls");
    table_column(&table, WORDS, "");
    bool has_begun = false;
    for (uint32_t i = 0; i < row->histogram.count; i++) {
        uint64_t calls = *PK_ROW(uint64_t, row->histogram, i);
        if (!(has_begun |= calls > 0))
            continue;
        char bar[BAR_WIDTH + 1] = {0};
        memset(bar, '#', calls ? (size_t)PK_MAX(BAR_WIDTH * (double)calls / (double)most, 1) : 0);
        add_duration(&table, UINT64_C(1) << i);
        table_cell(&table, PLAIN, pk_grouped(calls).text);
        table_cell(&table, CYAN, bar);
    }
    table_print(&table);
}

static void print_slow_call(struct page *page, const pk_replayed_sample *call)
{
    const pk_report *report = page->report;
    uint64_t length = call->weight / PK_MAX(call->samples, 1), end = replay_time(report, call);
    PK_AUTO_VECTOR pk_scratch scratch = {0};
    PK_AUTO_VECTOR pk_scratch path = {0};
    pk_walk walk = pk_walk_start(report, pk_report_node(report, call->stack)->parent);
    for (int i = 0; i < CALLERS_SHOWN && pk_walk_next(&walk); i++)
        pk_text_append(&path, "%s%s", i ? " <- " : ", called by ",
                       name_of(page, walk.function, &scratch));
    page_line(page, PLAIN, 4, "  %s from %.6f s to %.6f s%s", pk_duration((double)length).text,
              (double)(end - PK_MIN(end, length)) / 1e9, (double)end / 1e9, path.rows ?: "");
}

static void print_details(struct page *page, const pk_latency *row)
{
    PK_AUTO_VECTOR pk_scratch scratch = {0};
    page_gap(page);
    page_line(page, BOLD, 2, "Calls of %s, by length:",
              name_of(page, pk_report_function(page->report, row->function), &scratch));
    print_histogram(page, row);
    page_line(page, PLAIN, 0, "The slowest:");
    for (uint32_t i = 0; i < PK_MIN(row->slowest.count, SLOWEST_SHOWN); i++)
        print_slow_call(page, PK_ROW(pk_replayed_sample, row->slowest, i));
}

static void print_event(struct page *page, pk_array rows)
{
    const pk_event *event = pk_report_event(page->report, PK_ROW(pk_latency, rows, 0)->event);
    page_gap(page);
    page_line(page, BOLD, 2, "Latency, in %s%s:", event->name,
              event->side == PK_SIDE_BEFORE  ? ", before"
              : event->side == PK_SIDE_AFTER ? ", after"
                                             : "");
    print_table(page, rows);
    for (uint32_t i = 0; i < PK_MIN(rows.count, DETAILED_ROWS) && !event->side; i++)
        print_details(page, PK_ROW(pk_latency, rows, i));
}

void print_latencies(struct page *page)
{
    pk_array all = page->report->latencies;
    for (uint32_t first = 0, past = 0; first < all.count; first = past) {
        while (past < all.count &&
               PK_ROW(pk_latency, all, past)->event == PK_ROW(pk_latency, all, first)->event)
            past++;
        print_event(page, (pk_array){pk_array_row(all, first), past - first, all.stride});
    }
}
