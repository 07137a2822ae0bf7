#include "sections.h"

#include <profkit/plugin.h>

enum {
    SCHEMA = 1
};

static const pk_option OPTIONS[] = {LISTING_SOURCE_DIR_OPTION};

static pk_error *export_report(void *self, const pk_report *report)
{
    const pk_host *host = self;
    PK_AUTO(listings_clear) listing_set listings = {0};
    pk_error *error = report->view->annotate ? listings_of_view(&listings, host, report) : NULL;
    if (error)
        return error;
    struct writer writer = {.report = report, .stream = host->output(host)->stream};
    write_member(&writer, "schema", json_integer(SCHEMA));
    write_run(&writer);
    write_counters(&writer);
    write_items(&writer);
    write_latencies(&writer);
    write_levels(&writer);
    write_stacks(&writer);
    if (report->view->annotate)
        write_annotations(&writer, &listings);
    end_object(&writer);
    pk_vector_clear(&writer.scratch);
    return NULL;
}

static const pk_exporter EXPORTER = {
    .size = sizeof(pk_exporter),
    .flags = PK_EXPORTER_KEYS_ONLY,
    .suffix = ".json",
    .report = export_report,
};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_EXPORTER,
    .name = "json",
    .summary = "The whole report as JSON, schema 1",
    .options = PK_ARRAY(OPTIONS),
    .exporter = &EXPORTER,
};
