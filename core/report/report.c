#include "report/report.h"

#include "model/modules.h"
#include "report/counters.h"
#include "report/diff.h"
#include "report/filter.h"
#include "report/items.h"

#include <strings.h>

#define LEND(rows, count) ((pk_array){(rows), (count), sizeof *(rows)})

static void lend_tables(struct report *report)
{
    const struct profile *profile = report->profile;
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
            };
    /* Counts are means only if all sources are one series of runs; otherwise they are sums. */
    uint32_t repeats = 0;
    for (uint32_t i = 0; i < source_count; i++)
        repeats += (sources[i].flags & PK_SOURCE_REPEAT) != 0;
    const pk_module **modules = report_allocate(report, profile->modules.count, sizeof *modules);
    for (uint32_t id = 0; id < profile->modules.count; id++)
        modules[id] = modules_get(profile, id);
    report->events = pk_arena_copy(&report->arena, profile->events.rows,
                                   profile->events.count * sizeof *report->events);

    report->shared = (pk_report){
        .size = sizeof(pk_report),
        .view = &report->view->shared,
        .sources = LEND(sources, source_count),
        .notes = PK_ARRAY_OF(&profile->notes),
        .events = LEND(report->events, profile->events.count),
        .modules = LEND(modules, profile->modules.count),
        .threads = PK_ARRAY_OF(&profile->threads),
        .functions = PK_ARRAY_OF(&report->names->functions),
        .lines = PK_ARRAY_OF(&report->names->lines),
        .frames = PK_ARRAY_OF(&report->names->frames),
        .nodes = PK_ARRAY_OF(&profile->tree.nodes),
        .runs = repeats + 1 == source_count ? source_count : 1,
    };
}

static void hide_inlined(struct report *report)
{
    uint32_t count = report->names->frames.count;
    pk_frame *frames =
        pk_arena_copy(&report->arena, report->names->frames.rows, count * sizeof *frames);
    for (uint32_t i = 0; i < count; i++) {
        frames[i].first_line += frames[i].line_count - 1;
        frames[i].line_count = 1;
    }
    report->shared.frames = LEND(frames, count);
}

/* Whether `name` is the event's, but for case, a `pmu/` before it, or modifiers after it. */
static bool is_loosely_named(const char *event, const char *name)
{
    const char *slash = strchr(event, '/');
    const char *bare = slash ? slash + 1 : event;
    return strncasecmp(bare, name, strlen(name)) == 0 && strchr(":/", bare[strlen(name)]);
}

static uint32_t event_named(const struct report *report, const char *name)
{
    uint32_t loose = PK_NONE;
    for (uint32_t i = 0; i < report->shared.events.count; i++) {
        if (strcmp(report->events[i].name, name) == 0)
            return i;
        if (loose == PK_NONE && is_loosely_named(report->events[i].name, name))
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
    for (uint32_t i = 0; i < count; i++)
        if (chosen == PK_NONE || report->events[i].name == report->events[chosen].name)
            shown[shown_count++] = i;
    report->shared.shown_events = LEND(shown, shown_count);

    for (uint32_t i = 0; i < count && chosen == PK_NONE; i++)
        if (report->events[i].samples)
            chosen = i;
    report->shared.main_event = report->ranking_event = chosen == PK_NONE && count ? 0 : chosen;
    return error ? error : find_event(report, "order-by", &report->ranking_event);
}

static bool is_named_user_code(const pk_report *shared, uint32_t node)
{
    const pk_frame *frame = pk_report_frame(shared, pk_report_node(shared, node)->frame);
    uint32_t kind = pk_report_module(shared, frame->module)->identity.kind;
    return kind != PK_MODULE_KERNEL && kind != PK_MODULE_KERNEL_MODULE &&
           !(pk_frame_function(shared, frame)->flags & (PK_FUNCTION_UNNAMED | PK_FUNCTION_MARKER));
}

static uint32_t nearest_named(const pk_report *shared, uint32_t stack)
{
    for (uint32_t node = stack; node != PK_NONE; node = pk_report_node(shared, node)->parent)
        if (is_named_user_code(shared, node))
            return node;
    return stack;
}

static bool stack_passes(const struct report *report, uint32_t stack)
{
    for (pk_walk walk = pk_walk_start(&report->shared, stack); pk_walk_next(&walk);) {
        if (report->line_passes[walk.line - report->names->lines.rows])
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
            report->line_passes[frame->first_line + depth] = filters_take_code(
                &report->view->filters, shared, frame, pk_frame_line(shared, frame, depth));
}

static void filter_weights(struct report *report, const bool *thread_passes, bool all_threads_pass)
{
    pk_array all = report->thread_weights = PK_ARRAY_OF(&report->profile->tree.weights);
    if (!all_threads_pass || report->view->charge_named) {
        pk_weight *kept = report_allocate(report, all.count, sizeof *kept);
        uint32_t count = 0;
        PK_EACH_ROW (pk_weight, weight, all) {
            if (!thread_passes[weight->thread])
                continue;
            kept[count] = *weight;
            if (report->view->charge_named)
                kept[count].stack = nearest_named(&report->shared, weight->stack);
            count++;
        }
        report->thread_weights = LEND(kept, count);
    }
    report->shared.weights = report->thread_weights;
    if (filters_restrict_code(&report->view->filters)) {
        pk_weight *kept = report_allocate(report, report->thread_weights.count, sizeof *kept);
        uint32_t count = 0;
        PK_EACH_ROW (pk_weight, weight, report->thread_weights)
            if (stack_passes(report, weight->stack))
                kept[count++] = *weight;
        report->shared.weights = LEND(kept, count);
    }
}

static pk_array filter_edges(struct report *report, const edge_table *table,
                             const bool *thread_passes)
{
    const pk_report *shared = &report->shared;
    pk_edge *kept = report_allocate(report, table->count, sizeof *kept);
    uint32_t count = 0;
    PK_EACH (row, table) {
        const struct edge_key *key = &row->key;
        if (thread_passes[key->thread] &&
            report->line_passes[pk_report_frame(shared, key->to)->first_line] &&
            filters_take_branch_source(&report->view->filters, shared,
                                       pk_report_frame(shared, key->from)))
            kept[count++] = (pk_edge){key->from,  key->to,           key->thread, key->event,
                                      row->count, row->mispredicted, key->before, key->after};
    }
    return LEND(kept, count);
}

static void apply_filters(struct report *report)
{
    pk_report *shared = &report->shared;
    PK_AUTO_FREE bool *thread_passes = pk_allocate(shared->threads.count, sizeof(bool));
    bool all_pass = true;
    for (uint32_t i = 0; i < shared->threads.count; i++) {
        thread_passes[i] = filters_take_thread(&report->view->filters, pk_report_thread(shared, i));
        all_pass &= thread_passes[i];
    }
    filter_lines(report);
    filter_weights(report, thread_passes, all_pass);
    shared->branches = filter_edges(report, &report->profile->branches, thread_passes);
    shared->ranges = filter_edges(report, &report->profile->ranges, thread_passes);
}

static void set_bases(struct report *report)
{
    bool relative = report_has_flag(report, PK_VIEW_RELATIVE);
    bool branches = report_has_flag(report, PK_VIEW_BRANCH);
    for (uint32_t i = 0; i < report->shared.events.count; i++)
        report->events[i].base = relative || branches ? 0 : report->events[i].total;
    if (branches && relative) {
        PK_EACH_ROW (pk_edge, edge, report->shared.branches)
            report->events[edge->event].base += edge->count;
    } else if (branches) {
        PK_EACH (row, &report->profile->branches)
            report->events[row->key.event].base += row->count;
    } else if (relative) {
        PK_EACH_ROW (pk_weight, weight, report->shared.weights)
            report->events[weight->event].base += weight->weight;
    }
}

pk_error *report_build(struct report *report, const struct profile *profile,
                       const struct names *names, const struct view *view, bool want_items)
{
    *report = (struct report){.view = view, .profile = profile, .names = names};
    lend_tables(report);
    if (!view->show_inlined)
        hide_inlined(report);
    pk_error *error = choose_events(report);
    if (error)
        return error;
    if (report_has_flag(report, PK_VIEW_BRANCH) && !profile->branches.count)
        return pk_fail("the profile has no branches; record them with -b, or simulate them");
    counters_build(report);
    apply_filters(report);
    set_bases(report);
    if ((error = diff_pair_events(report)))
        return error;
    /* The margins of a diff depend on how many items there are. */
    if (want_items || report->shared.comparisons.count)
        items_build(report);
    return NULL;
}

void report_deinit(struct report *report)
{
    pk_vector_clear(&report->items);
    pk_vector_clear(&report->calls);
    pk_arena_clear(&report->arena);
}
