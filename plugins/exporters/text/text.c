#include "intervals.h"
#include "sections.h"

#include "listing/listing.h"

#include <profkit/plugin.h>

enum {
    TERMINAL_ROWS = 30
};

static const pk_option OPTIONS[] = {
    {.name = "rows",
     .type = PK_OPTION_INTEGER,
     .maximum = INT32_MAX,
     .help =
         "The most rows of a table, or 0 for all; by default 30 on a terminal, and otherwise all"},
    {.name = "width",
     .type = PK_OPTION_INTEGER,
     .maximum = 10000,
     .help =
         "Shorten names to fit this many columns, or 0 for never; by default the terminal's width"},
    {.name = "full-names",
     .type = PK_OPTION_BOOL,
     .help = "Show C++ and Rust names with their return types, template arguments and parameters"},
    LISTING_SOURCE_DIR_OPTION,
};

struct text {
    const pk_host *host;
    struct page page;
    struct intervals intervals;
};

static pk_error *create(const pk_host *host, void **self)
{
    struct text *text = *self = PK_NEW(struct text);
    text->host = host;
    return NULL;
}

static void destroy(void *self)
{
    struct text *text = self;
    intervals_deinit(&text->intervals);
    pk_vector_clear(&text->page.scratch);
    pk_table_clear(&text->page.module_names);
    pk_short_names_clear(&text->page.names);
    free(text);
}

static pk_error *begin(void *self)
{
    struct text *text = self;
    const pk_output *output = text->host->output(text->host);
    const pk_value *rows = text->host->option(text->host, "rows");
    const pk_value *width = text->host->option(text->host, "width");
    bool terminal = output->flags & PK_OUTPUT_TERMINAL;
    text->page = (struct page){
        .stream = output->stream,
        .terminal = terminal,
        .colour = output->flags & PK_OUTPUT_COLOUR,
        .columns = width->given ? (size_t)width->integer : output->columns,
        .row_limit = rows->given || !terminal ? (uint32_t)rows->integer : TERMINAL_ROWS,
        .has_full_names = pk_option_integer(text->host, "full-names"),
    };
    return NULL;
}

static pk_error *take_records(void *self, pk_array batch)
{
    struct text *text = self;
    /* Nobody watches a file that only gets its name at the end. */
    if (!(text->host->output(text->host)->flags & PK_OUTPUT_SEEKABLE))
        intervals_take(&text->intervals, &text->page, batch);
    return NULL;
}

static pk_error *export_report(void *self, const pk_report *report)
{
    struct text *text = self;
    struct page *page = &text->page;
    page->report = report;
    if (report->view->annotate)
        return print_annotation(page, text->host);
    if (print_catalogue(page))
        return NULL;
    page_gap(page);
    print_header(page);
    index_module_names(page);
    page->lacks_threads = report->view->keys.count > 1;
    PK_EACH_ROW (pk_thread, thread, report->threads)
        page->lacks_threads &= (thread->flags & PK_THREAD_ABSENT) != 0;
    print_latencies(page);
    print_items(page);
    print_counters(page, text->intervals.shown);
    if (!report->events.count)
        page_line(page, PLAIN, 0, "There are no events.");
    return NULL;
}

static const pk_exporter EXPORTER = {
    .size = sizeof(pk_exporter),
    .flags = PK_EXPORTER_FOR_PEOPLE | PK_EXPORTER_KEYS_ONLY | PK_EXPORTER_DEFINITIONS_ONLY |
             PK_EXPORTER_TABLES | PK_EXPORTER_ITEMS_ON_DEMAND,
    .suffix = ".txt",
    .begin = begin,
    .records = take_records,
    .report = export_report,
};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_EXPORTER,
    .name = "text",
    .summary = "Tables for people to read",
    .options = PK_ARRAY(OPTIONS),
    .create = create,
    .destroy = destroy,
    .exporter = &EXPORTER,
};
