/* Processor `items`: sums a view's stacks into rows, with their call trees, changes and tables. */
#include "diff.h"
#include "gate.h"
#include "items.h"
#include "tables.h"

static pk_error *complete_report(void *self, const pk_draft *draft)
{
    struct report report = {
        .host = self,
        .draft = draft,
        .shared = *draft->report,
        .events = draft->report->events.rows,
        .ranking_event = draft->ranking_event,
        .thread_weights = draft->unfiltered_weights,
        .line_passes = draft->line_passes.rows,
    };
    PK_EACH_ROW (pk_sort_key, key, report.shared.view->keys)
        report.key_bits |= 1U << key->key;
    PK_EACH_ROW (pk_source, source, report.shared.sources)
        report.runs[source->side]++;
    PK_EACH_ROW (pk_thread, thread, report.shared.threads)
        report.run_count = PK_MAX(report.run_count, thread->run + 1);

    pk_error *error = diff_pair_events(&report);
    if (error)
        return error;
    /* The margins of a diff depend on how many items there are. */
    if (!(draft->exporter_flags & PK_EXPORTER_NO_ITEMS) || report.shared.comparisons.count)
        items_build(&report);
    if (draft->exporter_flags & PK_EXPORTER_TABLES)
        tables_build(&report);
    *draft->report = report.shared;
    return NULL;
}

static const pk_processor PROCESSOR = {
    .size = sizeof(pk_processor),
    .flags = PK_PROCESSOR_DEFAULT,
    .report = complete_report,
};

static const pk_extension EXTENSIONS[] = {{PK_JUDGE, &GATE}};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_PROCESSOR,
    .priority = 900,
    .name = "items",
    .summary = "Sums stacks into the rows, call trees and changes of every report",
    .processor = &PROCESSOR,
    .extensions = PK_ARRAY(EXTENSIONS),
};
