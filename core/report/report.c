#include "report/report.h"

#include "model/edges.h"
#include "model/modules.h"
#include "report/counters.h"
#include "report/filter.h"

#include <profkit/exporter.h>

#define LEND(rows, count) ((pk_array){(rows), (count), sizeof *(rows)})

static void lend_tables(struct report *report)
{
    const struct profile *profile = report->profile;
    const struct stack_set *stacks = report->stacks;
    pk_source *sources = report_allocate(report, profile->sources.count, sizeof *sources);
    uint32_t source_count = 0;
    PK_EACH (source, &profile->sources)
        if (!source->left_out)
            sources[source_count++] = (pk_source){
                .name = source->name,
                .flags = source->flags,
                .side = source->side,
                .duration = source->duration ? source->duration : source->counted_for,
                .command = PK_ARRAY_OF(&source->command),
                .properties = PK_ARRAY_OF(&source->properties),
                .start = source->start,
                .end = source->end,
                .samples = source->samples,
                .runs = source->runs,
            };
    /* Counts are means only if all sources are one series of runs; otherwise they are sums. */
    uint32_t repeats = 0;
    for (uint32_t i = 0; i < source_count; i++)
        repeats += (sources[i].flags & PK_SOURCE_REPEAT) != 0;
    const pk_module **modules = report_allocate(report, profile->modules.count, sizeof *modules);
    for (uint32_t id = 0; id < profile->modules.count; id++)
        modules[id] = modules_get(profile, id);
    report->events = pk_arena_copy(&report->arena, stacks->events.rows,
                                   stacks->events.count * sizeof *report->events);

    report->shared = (pk_report){
        .size = sizeof(pk_report),
        .view = &report->view->shared,
        .sources = LEND(sources, source_count),
        .events = LEND(report->events, stacks->events.count),
        .modules = LEND(modules, profile->modules.count),
        .threads = stacks->threads,
        .functions = PK_ARRAY_OF(&stacks->names->functions),
        .lines = PK_ARRAY_OF(&stacks->names->lines),
        .frames = PK_ARRAY_OF(&stacks->names->frames),
        .nodes = stacks->nodes,
        .runs = repeats + 1 == source_count ? source_count : 1,
    };
}

static void hide_inlined(struct report *report)
{
    uint32_t count = report->stacks->names->frames.count;
    pk_frame *frames =
        pk_arena_copy(&report->arena, report->stacks->names->frames.rows, count * sizeof *frames);
    for (uint32_t i = 0; i < count; i++) {
        frames[i].first_line += frames[i].line_count - 1;
        frames[i].line_count = 1;
    }
    report->shared.frames = LEND(frames, count);
}

/* Another view needed them, and must not change this one. */
static void hide_lines(struct report *report)
{
    pk_array all = report->shared.lines;
    pk_line *lines = report_allocate(report, all.count, sizeof *lines);
    for (uint32_t i = 0; i < all.count; i++)
        lines[i].function = PK_ROW(pk_line, all, i)->function;
    report->shared.lines.rows = lines;
}

static uint32_t event_named(const struct report *report, const char *name)
{
    uint32_t loose = PK_NONE;
    for (uint32_t i = 0; i < report->shared.events.count; i++) {
        if (strcmp(report->events[i].name, name) == 0)
            return i;
        if (loose == PK_NONE && pk_event_goes_by(report->events[i].name, name))
            loose = i;
    }
    return loose;
}

/* Finds the first event that an option names; one that was sampled, if there is any. */
static pk_error *find_event(const struct report *report, const char *option, uint32_t *found)
{
    const pk_value *value = setting(&report->view->settings, option);
    pk_array names = value->text ? LEND(&value->text, 1) : value->list;
    for (int any = 0; any < 2; any++) {
        PK_EACH_ROW (const char *, name, names) {
            uint32_t event = event_named(report, *name);
            if (event != PK_NONE && (any || report->events[event].samples)) {
                *found = event;
                return NULL;
            }
        }
    }
    if (!names.count)
        return NULL;

    pk_nearest nearest = {.wanted = pk_array_text(names, 0)};
    PK_AUTO_VECTOR pk_scratch known = {0};
    PK_EACH_ROW (pk_event, event, report->shared.events) {
        pk_nearest_offer(&nearest, event->name);
        pk_text_append(&known, "%s%s", known.count ? ", " : "", event->name);
    }
    PK_AUTO_VECTOR pk_scratch scratch = {0};
    return fail_at(setting_place(&report->view->settings, option),
                   "there is no event '%s' among %s%s", nearest.wanted,
                   known.rows ? known.rows : "none", suggestion(&nearest, "", &scratch));
}

static pk_error *choose_events(struct report *report)
{
    uint32_t count = report->shared.events.count;
    uint32_t chosen = PK_NONE;
    pk_error *error = find_event(report, "event", &chosen);
    uint32_t *shown = report_allocate(report, count, sizeof *shown);
    uint32_t shown_count = 0;
    report->event_passes = report_allocate(report, count, sizeof(bool));
    for (uint32_t i = 0; i < count; i++) {
        const pk_event *event = &report->events[i];
        bool takes_parts = report->view->exporter_flags & PK_EXPORTER_PARTS;
        bool is_usual = !(event->flags & (PK_EVENT_WAKEUP | (takes_parts ? 0 : PK_EVENT_PART)));
        if ((report->event_passes[i] =
                 chosen == PK_NONE ? is_usual : event->name == report->events[chosen].name))
            shown[shown_count++] = i;
    }
    report->shared.shown_events = LEND(shown, shown_count);

    for (uint32_t i = 0; i < count && chosen == PK_NONE; i++)
        if (report->events[i].samples)
            chosen = i;
    report->shared.main_event = report->ranking_event = chosen == PK_NONE && count ? 0 : chosen;
    return error ? error : find_event(report, "order-by", &report->ranking_event);
}

static bool stack_passes(const struct report *report, uint32_t stack)
{
    for (pk_walk walk = pk_walk_start(&report->shared, stack); pk_walk_next(&walk);) {
        if (report->line_passes[walk.line - (const pk_line *)report->shared.lines.rows])
            return true;
        if (!report_has_flag(report, PK_VIEW_CHILDREN))
            break;
    }
    return false;
}

static void filter_lines(struct report *report)
{
    const pk_report *shared = &report->shared;
    report->line_passes = report_allocate(report, shared->lines.count, sizeof(bool));
    PK_EACH_ROW (pk_frame, frame, shared->frames)
        for (uint32_t depth = 0; depth < frame->line_count; depth++)
            report->line_passes[frame->first_line + depth] =
                filters_take_code(report->view, shared, frame, pk_frame_line(shared, frame, depth));
}

static void filter_weights(struct report *report)
{
    pk_array all = report->thread_weights = report->stacks->weights;
    if (view_has_filter(report->view, FILTER_COMMS, FILTER_DSOS)) {
        pk_weight *kept = report_allocate(report, all.count, sizeof *kept);
        uint32_t count = 0;
        PK_EACH_ROW (pk_weight, weight, all)
            if (report->thread_passes[weight->thread])
                kept[count++] = *weight;
        report->thread_weights = LEND(kept, count);
    }
    report->shared.weights = report->thread_weights;
    if (view_has_filter(report->view, FILTER_DSOS, FILTER_FROM_DSOS)) {
        pk_weight *kept = report_allocate(report, report->thread_weights.count, sizeof *kept);
        uint32_t count = 0;
        PK_EACH_ROW (pk_weight, weight, report->thread_weights)
            if (stack_passes(report, weight->stack))
                kept[count++] = *weight;
        report->shared.weights = LEND(kept, count);
    }
}

/* Edges that differ only in the stacks that they came with become one. */
static pk_array filter_edges(struct report *report, pk_array rows)
{
    const pk_report *shared = &report->shared;
    PK_AUTO_TABLE edge_table merged = {0};
    PK_EACH_ROW (struct edge_row, row, rows) {
        struct edge_key key = row->key;
        key.stack = PK_NONE;
        if (report->thread_passes[key.thread] &&
            report->line_passes[pk_report_frame(shared, key.to)->first_line] &&
            filters_take_branch_source(report->view, shared, pk_report_frame(shared, key.from)))
            edges_add(&merged, key, row->count, row->mispredicted);
    }
    pk_edge *kept = report_allocate(report, merged.count, sizeof *kept);
    PK_EACH (row, &merged) {
        const struct edge_key *key = &row->key;
        kept[row - merged.rows] = (pk_edge){key->from,  key->to,           key->thread, key->event,
                                            row->count, row->mispredicted, key->before, key->after};
    }
    return LEND(kept, merged.count);
}

static void apply_filters(struct report *report)
{
    pk_report *shared = &report->shared;
    report->thread_passes = report_allocate(report, shared->threads.count, sizeof(bool));
    for (uint32_t i = 0; i < shared->threads.count; i++)
        report->thread_passes[i] = filters_take_thread(report->view, pk_report_thread(shared, i));
    filter_lines(report);
    filter_weights(report);
    shared->branches = filter_edges(report, report->stacks->branches);
    shared->ranges = filter_edges(report, report->stacks->ranges);
}

static void count_shown(struct report *report)
{
    const pk_report *shared = &report->shared;
    PK_AUTO_FREE bool *is_truncated = pk_allocate(shared->nodes.count, sizeof(bool));
    for (uint32_t i = 0; i < shared->nodes.count; i++) {
        const pk_node *node = pk_report_node(shared, i);
        const pk_frame *frame = pk_report_frame(shared, node->frame);
        is_truncated[i] =
            node->parent != PK_NONE
                ? is_truncated[node->parent]
                : frame->offset && pk_frame_function(shared, frame)->flags & PK_FUNCTION_MARKER;
    }
    PK_EACH_ROW (pk_weight, row, shared->weights) {
        const pk_frame *leaf = pk_report_frame(shared, pk_report_node(shared, row->stack)->frame);
        pk_shown *shown = &report->events[row->event].shown;
        shown->samples += row->samples;
        shown->total += row->weight;
        shown->truncated += is_truncated[row->stack] ? row->samples : 0;
        shown->unnamed +=
            pk_frame_function(shared, leaf)->flags & PK_FUNCTION_UNNAMED ? row->samples : 0;
    }
}

static void set_bases(struct report *report)
{
    bool filtered = report_has_flag(report, PK_VIEW_FILTERED);
    bool relative = report_has_flag(report, PK_VIEW_RELATIVE);
    bool branches = report_has_flag(report, PK_VIEW_BRANCH);
    if (filtered)
        count_shown(report);
    for (uint32_t i = 0; i < report->shared.events.count; i++) {
        pk_event *event = &report->events[i];
        if (!filtered || !(event->flags & PK_EVENT_SAMPLED))
            event->shown =
                (pk_shown){event->samples, event->total, event->truncated, event->unnamed};
        event->base = branches ? 0 : relative ? event->shown.total : event->total;
    }
    if (branches && relative) {
        PK_EACH_ROW (pk_edge, edge, report->shared.branches)
            report->events[edge->event].base += edge->count;
    } else if (branches) {
        PK_EACH (row, &report->profile->branches)
            report->events[row->key.event].base += row->count;
    }
}

pk_error *report_build(struct report *report, const struct profile *profile,
                       const struct stack_set *stacks, const struct view *view)
{
    *report = (struct report){.view = view, .profile = profile, .stacks = stacks};
    lend_tables(report);
    if (!view->show_inlined || !view->detail.lines)
        hide_inlined(report);
    if (!view->detail.lines)
        hide_lines(report);
    pk_error *error = choose_events(report);
    if (error)
        return error;
    if (report_has_flag(report, PK_VIEW_BRANCH) && !profile->branches.count)
        return pk_fail("the profile has no branches; record them with -b, or simulate them");
    counters_build(report);
    apply_filters(report);
    set_bases(report);
    return NULL;
}

struct draft {
    pk_draft shared; /* first: a call from the processor finds the rest from it */
    pk_arena *arena;
};

static void *allocate(const pk_draft *draft, size_t size)
{
    return pk_arena_allocate(((const struct draft *)draft)->arena, size);
}

pk_error *report_process(struct report *report, uint32_t flags,
                         pk_error *(*call)(void *, const pk_draft *), void *self)
{
    struct draft draft = {{sizeof(pk_draft), report->view->exporter_flags, &report->shared,
                           report->thread_weights,
                           LEND(report->line_passes, report->shared.lines.count),
                           report->ranking_event, flags, allocate},
                          &report->arena};
    return call(self, &draft.shared);
}

void report_take_notes(struct report *report)
{
    pk_array notes = report->shared.notes = PK_ARRAY_OF(&report->profile->notes);
    report->shared.notes.rows =
        pk_arena_copy(&report->arena, notes.rows, notes.count * sizeof(pk_note));
}

bool report_follow_event(const struct report *report, uint32_t *event)
{
    return report->event_passes[*event = stack_set_event(report->stacks, *event)];
}

bool report_follow_sample(const struct report *report, pk_replayed_sample *sample, bool *is_changed)
{
    return report_follow_event(report, &sample->event) &&
           stack_set_follow(report->stacks, &sample->thread, &sample->stack, is_changed) &&
           report->thread_passes[sample->thread] && stack_passes(report, sample->stack);
}

void report_deinit(struct report *report)
{
    pk_arena_clear(&report->arena);
}
