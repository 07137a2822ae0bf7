#include "lines.h"

#include "totals.h"

typedef struct site_key {
    uint32_t function;
    uint32_t file;
    uint32_t line;
} site_key;

typedef struct site {
    site_key key;
    uint32_t module;
} site;

typedef struct line_counter {
    const pk_report *report;
    label_set *labels;
    source_set *sources;
    PK_TABLE(site) sites;
    uint32_t *site_by_line; /* the site + 1 of each of the report's lines; 0 until it is needed */
    uint32_t *located;      /* by node: the nearest one outwards that has a line, or PK_NONE */
    totals sums;
} line_counter;

static bool is_located(const pk_line *line)
{
    return line->file && line->line;
}

/* Lets walks skip code without debug information, which is often nearly all of it. */
static uint32_t *find_located_nodes(const pk_report *report)
{
    PK_AUTO_FREE bool *has_line = pk_allocate(report->frames.count, sizeof *has_line);
    for (uint32_t i = 0; i < report->frames.count; i++) {
        const pk_frame *frame = pk_report_frame(report, i);
        for (uint32_t depth = 0; depth < frame->line_count; depth++)
            has_line[i] |= is_located(pk_frame_line(report, frame, depth));
    }
    uint32_t *located = pk_allocate(report->nodes.count, sizeof *located);
    for (uint32_t i = 0; i < report->nodes.count; i++) {
        const pk_node *node = pk_report_node(report, i);
        if (has_line[node->frame])
            located[i] = i;
        else
            located[i] = node->parent == PK_NONE ? PK_NONE : located[node->parent];
    }
    return located;
}

static uint32_t site_of(line_counter *counter, const pk_frame *frame, uint32_t depth)
{
    uint32_t *known = &counter->site_by_line[frame->first_line + depth];
    if (!*known) {
        const pk_line *line = pk_frame_line(counter->report, frame, depth);
        site_key key = {label_function(labels_find(counter->labels, line->function)),
                        sources_add_file(counter->sources, line->file), line->line};
        *known = pk_table_intern(&counter->sites, &key, NULL) + 1;
        counter->sites.rows[*known - 1].module = frame->module;
    }
    return *known - 1;
}

static void count_stack(line_counter *counter, uint32_t leaf)
{
    const pk_report *report = counter->report;
    for (uint32_t at = counter->located[leaf]; at != PK_NONE;) {
        const pk_node *node = pk_report_node(report, at);
        const pk_frame *frame = pk_report_frame(report, node->frame);
        for (uint32_t depth = 0; depth < frame->line_count; depth++) {
            if (is_located(pk_frame_line(report, frame, depth)))
                totals_add(&counter->sums, site_of(counter, frame, depth), at == leaf && !depth);
        }
        at = node->parent == PK_NONE ? PK_NONE : counter->located[node->parent];
    }
}

static void export_paths(line_counter *counter, const selection *chosen, uint32_t *paths,
                         payload *out)
{
    const pk_report *report = counter->report;
    PK_AUTO(tree_deinit) call_tree tree = {0};
    tree_child(&tree, PK_NONE, 0);
    PK_AUTO_FREE bool *used = tree_find_used_nodes(chosen);
    for (uint32_t i = 0; i < report->nodes.count; i++) {
        const pk_node *node = pk_report_node(report, i);
        const pk_frame *frame = pk_report_frame(report, node->frame);
        uint32_t at = node->parent == PK_NONE ? TREE_ROOT : paths[node->parent] / 2;
        bool is_leaf = false;
        for (uint32_t depth = used[i] && counter->located[i] == i ? frame->line_count : 0;
             depth-- > 0;)
            if ((is_leaf = is_located(pk_frame_line(report, frame, depth))))
                at = tree_child(&tree, at, site_of(counter, frame, depth));
        paths[i] = 2 * at + is_leaf;
    }
    tree_export_plain(&tree, "sitePaths", out);
}

static void export_heaviest(line_counter *counter, const selection *chosen, uint32_t limit,
                            payload *out)
{
    uint32_t count = counter->sums.rows.count;
    const totals_row *rows = counter->sums.rows.rows;
    PK_AUTO_FREE double *shares = pk_allocate(count, sizeof *shares);
    for (uint32_t i = 0; i < count; i++)
        shares[i] = selection_share(chosen, rows[i].key.event, rows[i].cell.inclusive);
    double cutoff = count > limit ? selection_cutoff(shares, count, limit) : -1;

    PK_AUTO_VECTOR PK_VECTOR(totals_row) kept = {0};
    for (uint32_t i = 0; i < count; i++) {
        if (shares[i] <= cutoff)
            continue;
        pk_push(&kept, rows[i]);
        const site *place = &counter->sites.rows[rows[i].key.subject];
        sources_want_line(counter->sources, place->key.file, place->key.line,
                          pk_report_module(counter->report, place->module));
    }
    totals_export(PK_ARRAY_OF(&kept), "lines", out);
    cJSON_AddNumberToObject(out->document, "foldedLines", count - kept.count);

    pk_array sites = PK_ARRAY_OF(&counter->sites);
    payload_add_column(out, "sites", "function", sites, PAYLOAD_FIELD(site, key.function));
    payload_add_column(out, "sites", "file", sites, PAYLOAD_FIELD(site, key.file));
    payload_add_column(out, "sites", "line", sites, PAYLOAD_FIELD(site, key.line));
}

void lines_export(const selection *chosen, label_set *labels, const track_set *tracks,
                  uint32_t limit, source_set *sources, uint32_t *paths, payload *out)
{
    const pk_report *report = chosen->report;
    PK_AUTO_FREE uint32_t *site_by_line = pk_allocate(report->lines.count, sizeof *site_by_line);
    PK_AUTO_FREE uint32_t *located = find_located_nodes(report);
    line_counter counter = {.report = report,
                            .labels = labels,
                            .sources = sources,
                            .site_by_line = site_by_line,
                            .located = located};
    PK_EACH_ROW (pk_weight, weight, report->weights) {
        /* Lines move from build to build, so a diff has only the later ones. */
        bool before = pk_report_event(report, weight->event)->side == PK_SIDE_BEFORE;
        if (!chosen->shown[weight->event] || before)
            continue;
        totals_begin(&counter.sums, weight, tracks->by_thread[weight->thread]);
        count_stack(&counter, weight->stack);
    }
    if (paths)
        export_paths(&counter, chosen, paths, out);
    export_heaviest(&counter, chosen, limit, out);
    totals_clear(&counter.sums);
    pk_table_clear(&counter.sites);
}
