/* Exporter `svg`: a flame graph of one event, or of its change, in one file. */
#include "export/events.h"
#include "picture.h"

#include <profkit/plugin.h>

static const char *title_of(const pk_host *host, const pk_report *report, pk_scratch *text)
{
    if (pk_option_text(host, "title"))
        return pk_option_text(host, "title");
    const pk_source *source = PK_ROW(pk_source, report->sources, report->sources.count - 1);
    PK_EACH_ROW (const char *, argument, source->command)
        pk_text_append(text, "%s%s", text->count ? " " : "", *argument);
    return text->count ? text->rows : source->name ?: "Flame graph";
}

static pk_error *export_report(void *self, const pk_report *report)
{
    const pk_host *host = self;
    if (!report->events.count ||
        !(pk_report_event(report, report->main_event)->flags & PK_EVENT_SAMPLED))
        return pk_fail(
            "a flame graph needs samples, and this event has none; use -f text or -f html");
    const pk_comparison *chosen = NULL;
    PK_EACH_ROW (pk_comparison, comparison, report->comparisons)
        if (!chosen || comparison->before == report->main_event)
            chosen = comparison;
    uint32_t events[2] = {chosen ? chosen->after : report->main_event,
                          chosen ? chosen->before : PK_NONE};
    export_mention_other_events(host, report);

    PK_AUTO(boxes_deinit) struct boxes boxes;
    boxes_build(&boxes, report, events);
    if (!boxes.all.rows->weights[0])
        pk_log(host, PK_LOG_WARNING, "there are no stacks to draw");
    PK_AUTO_VECTOR pk_scratch title = {0};
    struct picture picture = {report,
                              chosen,
                              pk_report_event(report, events[0]),
                              &boxes,
                              title_of(host, report, &title),
                              (double)pk_option_integer(host, "width")};
    picture_write(&picture, host->output(host)->stream);
    return NULL;
}

/* clang-format off */
static const pk_option OPTIONS[] = {
    {.name = "title", .type = PK_OPTION_TEXT, .help = "The heading; by default the command"},
    {.name = "width", .type = PK_OPTION_INTEGER, .default_value = "1200", .minimum = 200,
     .maximum = 100000, .help = "In pixels; a box narrower than a tenth of one is left out"},
};
/* clang-format on */

static const pk_exporter EXPORTER = {
    .size = sizeof(pk_exporter),
    .flags = PK_EXPORTER_KEYS_ONLY,
    .default_output = "profile.svg",
    .suffix = ".svg",
    .report = export_report,
};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_EXPORTER,
    .name = "svg",
    .summary = "A flame graph of one event, or of a diff, as one picture",
    .options = PK_ARRAY(OPTIONS),
    .exporter = &EXPORTER,
};
