/* Processor `items`: sums a view's stacks into rows, with their call trees, changes and tables. */
#include "causes.h"
#include "diff.h"
#include "gate.h"
#include "items.h"
#include "own_code.h"
#include "tables.h"

/* clang-format off */
static const pk_option OPTIONS[] = {
    {.name = "own-code", .type = PK_OPTION_TEXTS,
     .help = "Code is your own if its name, source path or module path matches this regular expression"},
    {.name = "library-code", .type = PK_OPTION_TEXTS,
     .help = "Code is a library's if one of those matches this, unless own-code claims it"},
};
/* clang-format on */

struct items {
    const pk_host *host;
    ownership ownership;
    PK_VECTOR(struct item_maker *) makers;
};

static pk_error *complete_report(void *instance, const pk_draft *draft)
{
    struct items *self = instance;
    struct report report = {
        .host = self->host,
        .draft = draft,
        .shared = *draft->report,
        .events = draft->report->events.rows,
        .ranking_event = draft->ranking_event,
        .thread_weights = draft->unfiltered_weights,
        .line_passes = draft->line_passes.rows,
    };
    PK_EACH_ROW (pk_sort_key, key, report.shared.view->keys)
        report.key_bits |= 1U << key->key;
    PK_EACH_ROW (pk_source, source, report.shared.sources) {
        report.sides[source->side].sources++;
        report.sides[source->side].runs += source->runs;
    }
    PK_EACH_ROW (pk_thread, thread, report.shared.threads)
        report.run_count = PK_MAX(report.run_count, thread->run + 1);

    pk_error *error = diff_pair_events(&report);
    if (error)
        return error;
    /* The margins of a diff depend on how many items there are. */
    bool has_items =
        !(draft->exporter_flags & PK_EXPORTER_NO_ITEMS) || report.shared.comparisons.count;
    struct item_maker *maker = has_items ? items_build(&report) : NULL;
    if (maker)
        pk_push(&self->makers, maker);
    if (!(draft->exporter_flags & PK_EXPORTER_NO_ITEMS) ||
        draft->exporter_flags & PK_EXPORTER_OWN_CODE) {
        own_code_mark(&report, &self->ownership);
        if (!(draft->flags & PK_DRAFT_SNAPSHOT))
            ownership_warn_of_misses(&self->ownership, self->host);
        causes_find(&report);
    }
    if (draft->exporter_flags & PK_EXPORTER_TABLES)
        tables_build(&report);
    *draft->report = report.shared;
    return NULL;
}

static void destroy(void *instance)
{
    struct items *self = instance;
    PK_EACH (maker, &self->makers)
        item_maker_destroy(*maker);
    pk_vector_clear(&self->makers);
    ownership_clear(&self->ownership);
    free(self);
}

static pk_error *create(const pk_host *host, void **instance)
{
    struct items *self = *instance = PK_NEW(struct items);
    self->host = host;
    pk_error *error = ownership_init(&self->ownership, host);
    if (error)
        destroy(self);
    return error;
}

static const pk_processor PROCESSOR = {
    .size = sizeof(pk_processor),
    .flags = PK_PROCESSOR_DEFAULT | PK_PROCESSOR_VIEW,
    .report = complete_report,
};

static const pk_extension EXTENSIONS[] = {{PK_DIFF_GATE, &GATE}};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_PROCESSOR,
    .priority = 900,
    .name = "items",
    .summary = "Sums stacks into the rows, call trees and changes of every report",
    .options = PK_ARRAY(OPTIONS),
    .create = create,
    .destroy = destroy,
    .processor = &PROCESSOR,
    .extensions = PK_ARRAY(EXTENSIONS),
};
