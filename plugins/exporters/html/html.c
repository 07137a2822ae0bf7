/* Exporter html: the report as one page that needs no server and no network. */
#include "causes.h"
#include "facts.h"
#include "fold.h"
#include "latencies.h"
#include "lines.h"
#include "listings.h"
#include "page.h"
#include "timeline.h"
#include "wakers.h"

#include <profkit/plugin.h>

/* A row of lines costs the page several times as much as a frame does. */
#define FRAMES_PER_LINE_ROW 8
#define FEWEST_LINE_ROWS 1000

static const pk_option options[] = {
    {
        .name = "source",
        .type = PK_OPTION_BOOL,
        .help = "Include the source text around the lines that have samples",
    },
    {
        .name = "source-dir",
        .type = PK_OPTION_TEXTS,
        .help = "Include source text, and look for it in this folder first",
    },
    {
        .name = "max-listings",
        .type = PK_OPTION_INTEGER,
        .default_value = "20",
        .help = "Include the instructions of this many of the hottest functions",
        .maximum = 1000,
    },
    {
        .name = "max-frames",
        .type = PK_OPTION_INTEGER,
        .default_value = "3000000",
        .help = "Fold the lightest call paths away until the call tree has this many frames",
        .minimum = 1,
        .maximum = 20000000,
    },
    {
        .name = "max-threads",
        .type = PK_OPTION_INTEGER,
        .default_value = "500",
        .help = "Merge the lightest threads until this many can be selected one by one",
        .minimum = 1,
        .maximum = 100000,
    },
    {
        .name = "max-cells",
        .type = PK_OPTION_INTEGER,
        .default_value = "2000000",
        .help = "Widen the timeline's steps until it has this many pairs of a stack and a step",
        .minimum = 1,
        .maximum = 20000000,
    },
};

static uint32_t *export_calls(const pk_host *host, const selection *chosen, label_set *labels,
                              const track_set *tracks, payload *out)
{
    PK_AUTO(tree_deinit) call_tree tree;
    tree_init(&tree, chosen, labels);
    uint32_t limit = (uint32_t)pk_option_integer(host, "max-frames");
    uint32_t gone = fold_tree(&tree, chosen, tracks, limit, out);
    if (gone) {
        pk_log(host, PK_LOG_HINT,
               "the page folds away its %s lightest frames; --max-frames sets how many it keeps",
               pk_grouped(gone).text);
    }
    return tree_export(&tree, chosen->report, tracks, out);
}

static void export_lines(const pk_host *host, const selection *chosen, label_set *labels,
                         const track_set *tracks, uint32_t *paths, payload *out)
{
    PK_AUTO(sources_clear) source_set sources = {0};
    uint32_t limit = (uint32_t)pk_option_integer(host, "max-frames") / FRAMES_PER_LINE_ROW;
    lines_export(chosen, labels, tracks, PK_MAX(limit, FEWEST_LINE_ROWS), &sources, paths, out);
    sources_export(&sources, host, chosen->report, out);
}

static pk_error *write_report(void *self, const pk_report *report)
{
    const pk_host *host = self;
    if (report->view->flags & PK_VIEW_BRANCH)
        return pk_fail("the page does not show branches; use -f text or -f json");

    PK_AUTO(payload_deinit) payload out;
    PK_AUTO(selection_deinit) selection chosen;
    PK_AUTO(labels_deinit) label_set labels;
    PK_AUTO(tracks_deinit) track_set tracks;
    payload_init(&out);
    selection_init(&chosen, report);
    labels_init(&labels, report);
    tracks_init(&tracks, &chosen, (uint32_t)pk_option_integer(host, "max-threads"));

    json_add_text(out.document, "version", host->version);
    facts_export(&chosen, &out);
    const char *obstacle = timeline_obstacle(report);
    PK_AUTO_FREE uint32_t *leaves = export_calls(host, &chosen, &labels, &tracks, &out);
    PK_AUTO_FREE uint32_t *paths =
        obstacle ? NULL : pk_allocate(report->nodes.count, sizeof *paths);
    export_lines(host, &chosen, &labels, &tracks, paths, &out);
    if (!obstacle) {
        PK_AUTO_FREE uint32_t *wakers = wakers_export(report, &labels, &out);
        pk_error *failure =
            timeline_export(host, report, (timeline_keys){leaves, paths, tracks.by_thread, wakers},
                            (uint32_t)pk_option_integer(host, "max-cells"), &out);
        if (failure)
            return failure;
    } else if (*obstacle) {
        pk_log(host, PK_LOG_HINT, "%s", obstacle);
    }
    causes_export(&labels, &out);
    latencies_export(&labels, &out);
    levels_export(report, &out);
    pk_error *error = listings_export(host, &labels, &out);
    if (error)
        return error;
    labels_export(&labels, &out);
    tracks_export(&tracks, &out);

    PK_AUTO_VECTOR pk_bytes packed = payload_pack(&out);
    page_write(host->output(host)->stream, &packed);
    return NULL;
}

static const pk_exporter exporter = {
    .size = sizeof(pk_exporter),
    .flags = PK_EXPORTER_NO_ITEMS | PK_EXPORTER_REPLAY | PK_EXPORTER_WAKERS | PK_EXPORTER_PARTS |
             PK_EXPORTER_OWN_CODE | PK_EXPORTER_LATENCIES,
    .default_output = "profile.html",
    .suffix = ".html",
    .report = write_report,
};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_EXPORTER,
    .name = "html",
    .summary = "One offline page with a timeline, flame graphs, a table and source lines",
    .options = PK_ARRAY(options),
    .exporter = &exporter,
};
