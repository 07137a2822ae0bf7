#include "annotation.h"

#include "listing/listing.h"

#include <inttypes.h>

enum {
    HOT_PERCENT = 5
};

PK_PRINTF(2, 3) static void add_remark(struct rows *rows, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    pk_error *text = pk_error_create(PK_ERROR_FAILURE, NULL, NULL, format, arguments);
    va_end(arguments);
    rows_add(rows, (struct row){.text = text->message, .style = STYLE_HEADING});
    pk_error_destroy(text);
}

static void add_listing(struct rows *rows, const struct tally *tally, const struct listing *listing,
                        uint64_t *most)
{
    uint32_t event = tally->report.main_event;
    const pk_cell *total = &listing->totals[event];
    add_remark(rows, "%s: %s with callees", pk_short_name(&tally->names, listing->function->name),
               rows_share(total->inclusive, tally->total).text);
    if (listing->problem)
        add_remark(rows, "It is not disassembled: %s", listing->problem);
    PK_EACH (file, &listing->newer_files)
        add_remark(rows, "%s is newer than the code that ran, so its lines may not match.", *file);
    PK_AUTO_VECTOR pk_scratch scratch = {0};
    PK_EACH (row, &listing->rows) {
        pk_cell cell = row->cells ? row->cells[event] : (pk_cell){0};
        pk_short_text address = {""};
        if (row->kind == ROW_INSTRUCTION)
            snprintf(address.text, sizeof address.text, "%" PRIx64, row->address);
        PK_AUTO_FREE char *figures =
            pk_format("%7s  %7s  %8s ", rows_share(cell.self, total->inclusive).text,
                      rows_share(cell.inclusive - cell.self, total->inclusive).text, address.text);
        bool is_heading = listing->has_instructions && row->kind != ROW_INSTRUCTION;
        bool is_hot = cell.inclusive &&
                      100 * (double)cell.inclusive >= HOT_PERCENT * (double)total->inclusive;
        if (cell.inclusive > *most) {
            *most = cell.inclusive;
            rows->hottest = rows->list.count;
        }
        rows_add(rows, (struct row){{.address = row->address},
                                    row->target,
                                    figures,
                                    listing_row_text(row, &scratch),
                                    is_heading ? STYLE_OWN
                                    : is_hot   ? STYLE_HOT
                                               : STYLE_PLAIN});
    }
}

void rows_of_annotation(struct rows *rows, const pk_host *host, const struct tally *tally,
                        struct function_key function)
{
    rows->heading = "   Self  Callees   Address Code";
    PK_AUTO(listings_clear)
    listing_set set = {host, &tally->report, .source_folders = pk_option_list(host, "source-dir")};
    listings_choose_holders(&set, function.name, (uint32_t)function.module);
    listings_make(&set);
    uint64_t most = 0;
    if (!set.listings.count)
        add_remark(rows, "%s has no samples now.", function.name);
    else if (set.listings.rows->has_instructions)
        add_remark(rows, LISTING_SKID_NOTE);
    PK_EACH (listing, &set.listings)
        add_listing(rows, tally, listing, &most);
}
