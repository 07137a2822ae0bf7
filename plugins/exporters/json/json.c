#include "sections.h"

#include <profkit/plugin.h>

enum {
    SCHEMA = 1
};

static pk_error *export_report(void *self, const pk_report *report)
{
    const pk_host *host = self;
    struct writer writer = {.report = report, .stream = host->output(host)->stream};
    write_member(&writer, "schema", json_integer(SCHEMA));
    write_run(&writer);
    write_counters(&writer);
    write_items(&writer);
    write_stacks(&writer);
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
    .exporter = &EXPORTER,
};
