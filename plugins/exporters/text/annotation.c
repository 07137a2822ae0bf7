#include "sections.h"

#include "export/ratio.h"
#include "listing/listing.h"

#include <inttypes.h>

enum {
    HOT_PERCENT = 5
};

/* What one listing's table has columns for. */
struct layout {
    const struct listing *listing;
    pk_indexes events;
    PK_VECTOR(const pk_metric *) metrics;
    bool has_callees;
    bool has_mispredictions;
    bool has_addresses;
};

static void layout_clear(struct layout *layout)
{
    pk_vector_clear(&layout->events);
    pk_vector_clear(&layout->metrics);
}

static struct layout lay_out(const pk_report *report, const struct listing *listing)
{
    const pk_cell *total = &listing->totals[report->main_event];
    struct layout layout = {listing, .has_callees = total->inclusive > total->self};
    pk_push(&layout.events, report->main_event);
    PK_EACH_ROW (uint32_t, event, report->shown_events)
        if (*event != report->main_event && listing->totals[*event].self &&
            !(pk_report_event(report, *event)->flags & PK_EVENT_EXTENDS_PREVIOUS))
            pk_push(&layout.events, *event);
    PK_EACH_ROW (pk_metric, metric, report->metrics) {
        uint32_t status = ratio_of_cells(report, metric, listing->totals).status;
        if (metric->flags & PK_METRIC_COLUMN && (status == PK_MEASURED || status == PK_FEW_SAMPLES))
            pk_push(&layout.metrics, metric);
    }
    PK_EACH (row, &listing->rows) {
        layout.has_mispredictions |= row->mispredicted;
        layout.has_addresses |= row->kind == ROW_INSTRUCTION;
    }
    return layout;
}

static void add_columns(struct table *table, const struct layout *layout)
{
    const pk_report *report = table->page->report;
    PK_EACH (event, &layout->events) {
        table_column(table, FIGURES,
                     layout->events.count > 1 ? pk_report_event(report, *event)->name : "Self");
        if (event == layout->events.rows)
            table_column(table, FIGURES,
                         pk_report_event(report, *event)->flags & PK_EVENT_EXACT ? "Count"
                                                                                 : "Samples");
    }
    PK_EACH (metric, &layout->metrics)
        table_column(table, FIGURES, (*metric)->name);
    table_column(table, FIGURES, layout->has_callees ? "Callees" : "");
    table_column(table, FIGURES, layout->listing->has_branches ? "Taken" : "");
    table_column(table, FIGURES, layout->has_mispredictions ? "Mispredicted" : "");
    table_column(table, FIGURES, layout->has_addresses ? "Address" : "");
    table_column(table, WORDS, "Code");
}

static void add_count(struct table *table, uint64_t count)
{
    table_cell(table, PLAIN, count ? pk_grouped(count).text : "");
}

static void add_figures(struct table *table, const struct layout *layout,
                        const struct listing_row *row)
{
    const pk_report *report = table->page->report;
    PK_EACH (event, &layout->events) {
        pk_cell cell = row->cells ? row->cells[*event] : (pk_cell){0};
        double self = (double)cell.self, whole = (double)layout->listing->totals[*event].self;
        table_cell(table, 100 * self >= HOT_PERCENT * whole ? RED : PLAIN,
                   cell.self ? share_text(self, whole).text : "");
        if (event == layout->events.rows)
            add_count(table, pk_report_event(report, *event)->flags & PK_EVENT_EXACT
                                 ? cell.self
                                 : cell.samples);
    }
    PK_EACH (metric, &layout->metrics) {
        pk_ratio ratio = row->cells ? ratio_of_cells(report, *metric, row->cells)
                                    : (pk_ratio){.status = PK_NOT_COUNTED};
        table_cell(table, ratio.status ? DIM : PLAIN,
                   ratio.status == PK_NOT_COUNTED ? "" : ratio_text(*metric, &ratio).text);
    }
    pk_cell cell =
        row->cells && layout->has_callees ? row->cells[report->main_event] : (pk_cell){0};
    table_cell(table, PLAIN,
               cell.inclusive > cell.self ? amount_text(pk_report_event(report, report->main_event),
                                                        (double)(cell.inclusive - cell.self))
                                                .text
                                          : "");
    add_count(table, row->taken);
    add_count(table, row->mispredicted);
}

static void print_rows(struct page *page, const struct layout *layout, uint32_t first,
                       uint32_t past)
{
    PK_AUTO_VECTOR pk_scratch scratch = {0};
    TABLE(table, page);
    add_columns(&table, layout);
    for (uint32_t i = first; i < past; i++) {
        const struct listing_row *row = &layout->listing->rows.rows[i];
        add_figures(&table, layout, row);
        if (row->kind == ROW_INSTRUCTION)
            table_format(&table, "%" PRIx64, row->address);
        else
            table_cell(&table, PLAIN, "");
        bool is_heading = layout->listing->has_instructions && row->kind != ROW_INSTRUCTION;
        table_cell(&table,
                   !is_heading               ? PLAIN
                   : row->kind == ROW_SOURCE ? CYAN
                                             : DIM,
                   listing_row_text(row, &scratch));
    }
    page_gap(page);
    table_print(&table);
}

static void print_loop(struct page *page, const struct layout *layout)
{
    const struct listing *listing = layout->listing;
    uint32_t event = page->report->main_event;
    uint64_t weight = 0;
    for (uint32_t i = listing->loop_first; i < listing->loop_past; i++)
        weight += listing->rows.rows[i].cells ? listing->rows.rows[i].cells[event].self : 0;
    page_gap(page);
    page_line(page, BOLD, 0, "The hottest loop, with %s of the function's own weight:",
              share_text((double)weight, (double)listing->totals[event].self).text);
    print_rows(page, layout, listing->loop_first, listing->loop_past);
    page_gap(page);
    page_line(page, BOLD, 0, "The whole function:");
}

static void print_listing(struct page *page, const struct listing *listing)
{
    const pk_report *report = page->report;
    const pk_event *event = pk_report_event(report, report->main_event);
    const pk_cell *total = &listing->totals[report->main_event];
    page_gap(page);
    page_line(page, BOLD, 2, "%s in %s: %s self, %s with callees",
              pk_short_name(&page->names, listing->function->name),
              pk_report_module(report, listing->frame->module)->name,
              share_text((double)total->self, (double)event->base).text,
              share_text((double)total->inclusive, (double)event->base).text);
    /* On a terminal the warnings have just been shown; a file must keep them. */
    if (listing->problem && !page->terminal)
        page_line(page, YELLOW, 2, "It is not disassembled: %s", listing->problem);
    PK_EACH (file, &listing->newer_files)
        page_line(page, YELLOW, 2,
                  "%s is newer than the code that ran, so its lines may not match.", *file);
    PK_AUTO(layout_clear) struct layout layout = lay_out(report, listing);
    if (listing->loop_past)
        print_loop(page, &layout);
    print_rows(page, &layout, 0, listing->rows.count);
}

pk_error *print_annotation(struct page *page, const pk_host *host)
{
    PK_AUTO(listings_clear) listing_set set;
    pk_error *error = listings_of_view(&set, host, page->report);
    if (error)
        return error;
    bool has_instructions = false;
    PK_EACH (listing, &set.listings) {
        has_instructions |= listing->has_instructions;
        pk_short_names_add(&page->names, page->has_full_names ? NULL : listing->function->name);
    }
    pk_short_names_make(&page->names);
    print_header(page);
    page_gap(page);
    const pk_event *event = pk_report_event(page->report, page->report->main_event);
    print_event_summary(page, event);
    if (has_instructions && !(event->flags & PK_EVENT_EXACT))
        page_line(page, DIM, 0, LISTING_SKID_NOTE);
    PK_EACH (listing, &set.listings)
        print_listing(page, listing);
    return NULL;
}
