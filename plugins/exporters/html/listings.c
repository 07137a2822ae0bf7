#include "listings.h"

#include "listing/listing.h"

#include <inttypes.h>

enum {
    /* A longer listing keeps only its hottest loop, and the rows around those that have samples. */
    LONGEST_WHOLE = 600,
    CONTEXT_ROWS = 6
};

static void add_cells(cJSON *object, const pk_report *report, const pk_cell *cells)
{
    cJSON *by_event = cJSON_AddObjectToObject(object, "cells");
    for (uint32_t event = 0; event < report->events.count; event++) {
        const pk_cell *cell = &cells[event];
        double figures[] = {(double)cell->self, (double)cell->samples, (double)cell->inclusive,
                            (double)cell->inclusive_samples};
        PK_AUTO_FREE char *key = pk_format("%u", event);
        if (cell->inclusive)
            cJSON_AddItemToObject(by_event, key,
                                  cJSON_CreateDoubleArray(figures, PK_COUNT_OF(figures)));
    }
}

static bool is_kept(const struct listing *listing, uint32_t index)
{
    uint32_t count = listing->rows.count;
    bool kept =
        count <= LONGEST_WHOLE || (index >= listing->loop_first && index < listing->loop_past);
    for (uint32_t i = PK_MAX(index, CONTEXT_ROWS) - CONTEXT_ROWS;
         i < PK_MIN(index + CONTEXT_ROWS, count); i++)
        kept |= listing->rows.rows[i].cells != NULL;
    return kept;
}

static void add_rows(cJSON *rows, const pk_report *report, const struct listing *listing)
{
    PK_AUTO_VECTOR pk_scratch scratch = {0};
    for (uint32_t i = 0; listing->has_instructions && i < listing->rows.count; i++) {
        const struct listing_row *row = &listing->rows.rows[i];
        if (!is_kept(listing, i))
            continue;
        cJSON *object = json_add_row(rows);
        PK_AUTO_FREE char *address = pk_format("%" PRIx64, row->address);
        json_add_text(object, "text", listing_row_text(row, &scratch));
        if (row->kind == ROW_INSTRUCTION)
            json_add_text(object, "address", address);
        if (row->cells)
            add_cells(object, report, row->cells);
        if (row->taken)
            cJSON_AddNumberToObject(object, "taken", (double)row->taken);
        if (i >= listing->loop_first && i < listing->loop_past)
            cJSON_AddTrueToObject(object, "inLoop");
        if (i && !is_kept(listing, i - 1))
            cJSON_AddTrueToObject(object, "afterGap");
    }
}

/* The function itself, and those that were inlined into it. */
static void add_functions(cJSON *functions, label_set *labels, const struct listing *listing)
{
    const pk_report *report = labels->report;
    PK_AUTO_TABLE PK_TABLE(struct { uint32_t key; }) seen = {0};
    PK_EACH_ROW (pk_frame, frame, report->frames) {
        for (uint32_t depth = frame->line_count;
             pk_frame_function(report, frame) == listing->function && depth-- > 0;) {
            uint32_t label =
                labels->by_report_function[pk_frame_line(report, frame, depth)->function];
            bool added = false;
            if (label != PK_NONE)
                pk_table_put(&seen, &(uint32_t){label_function(label)}, &added);
            if (added)
                cJSON_AddItemToArray(functions, cJSON_CreateNumber(label_function(label)));
        }
    }
}

pk_error *listings_export(const pk_host *host, label_set *labels, payload *out)
{
    const pk_report *report = labels->report;
    pk_array folders = pk_option_list(host, "source-dir");
    PK_AUTO(listings_clear)
    listing_set set = {host, report, folders,
                       .omits_source_text = !pk_option_integer(host, "source") && !folders.count};
    pk_error *error = report->view->annotate ? listings_choose(&set, report->view->annotate) : NULL;
    if (error)
        return error;
    uint32_t event = report->main_event;
    PK_EACH_ROW (pk_comparison, comparison, report->comparisons)
        event = comparison->before == event ? comparison->after : event;
    if (set.listings.count)
        cJSON_AddNumberToObject(out->document, "annotated",
                                label_function(labels_find(
                                    labels, pk_frame_line(report, set.listings.rows->frame,
                                                          set.listings.rows->frame->line_count - 1)
                                                ->function)));
    else
        listings_choose_hottest(&set, event, (uint32_t)pk_option_integer(host, "max-listings"));
    listings_make(&set);

    cJSON *listings = cJSON_AddArrayToObject(out->document, "listings");
    PK_EACH (listing, &set.listings) {
        if (!listing->has_instructions && !listing->problem)
            continue;
        cJSON *row = json_add_row(listings);
        add_functions(cJSON_AddArrayToObject(row, "functions"), labels, listing);
        json_add_text(row, "problem", listing->problem);
        cJSON_AddBoolToObject(row, "newer", listing->newer_files.count > 0);
        add_cells(row, report, listing->totals);
        add_rows(cJSON_AddArrayToObject(row, "rows"), report, listing);
    }
    return NULL;
}
