#include "pipeline/plan.h"

static const char *const SECTIONS[] = {
    "target", "collectors", "symbolizers", "exporters", "processors", "report", NULL,
};

enum {
    STAGE_LIMIT = 256 /* of each kind */
};

static const pk_option SIDE = {.name = "side", .type = PK_OPTION_TEXT, .choices = "before|after"};
static const pk_option OUTPUT = {.name = "output", .type = PK_OPTION_TEXT};

const char *plan_section(uint32_t kind)
{
    return SECTIONS[kind];
}

pk_array plan_report_options(struct loader *loader, pk_arena *arena)
{
    PK_AUTO_VECTOR PK_VECTOR(pk_option) options = {0};
    PK_AUTO_VECTOR plugin_list processors = {0};
    pk_append(&options, REPORT_OPTIONS.rows, REPORT_OPTIONS.count);
    loader_default_processors(loader, &processors);
    PK_EACH (plugin, &processors)
        PK_EACH_ROW (pk_option, option, (*plugin)->about.options)
            if ((*plugin)->processor.flags & PK_PROCESSOR_VIEW)
                pk_push(&options, *option);
    return (pk_array){pk_arena_copy(arena, options.rows, options.count * sizeof(pk_option)),
                      options.count, sizeof(pk_option)};
}

static pk_error *missing_plugin_key(uint32_t kind, const struct node *entry)
{
    EACH_CHILD (child, entry) {
        pk_nearest nearest = {.wanted = child->key ? child->key : ""};
        pk_nearest_offer(&nearest, "plugin");
        if (nearest.best && !same_key(child->key, "plugin"))
            return fail_at(child->key_place, "unknown key '%s'; did you mean 'plugin'?",
                           child->key);
    }
    return fail_at(entry->place, "each of the %s is a name, or begins with 'plugin: NAME'",
                   plan_section(kind));
}

pk_error *plan_entry_plugin(struct loader *loader, uint32_t kind, const struct node *entry,
                            const struct plugin **plugin)
{
    const struct node *name = entry->kind == NODE_TEXT ? entry : node_find(entry, "plugin");
    if (!name || name->kind != NODE_TEXT)
        return missing_plugin_key(kind, entry);
    return pk_error_wrap(loader_find(loader, kind, name->text, plugin), "%s", name->place);
}

static pk_error *add_stage(struct plan *plan, stage_list *stages, const struct plugin *plugin,
                           const struct node *entry, const char *place)
{
    const pk_plugin *about = &plugin->about;
    struct stage *stage =
        pk_push(stages, (struct stage){.plugin = plugin, .is_default = !entry, .scope = ALL_VIEWS});
    PK_AUTO_FREE char *owner = pk_format("%s %s", plugin_kind_name(about->kind), about->name);
    pk_error *error = settings_init(&stage->settings, about->options, place, &plan->arena);
    if (error || !entry || entry->kind == NODE_TEXT)
        return error;
    return settings_read(&stage->settings, entry, owner, plugin_host_keys(about->kind),
                         &plan->arena);
}

static pk_error *read_collector(struct plan *plan, struct stage *stage, const struct node *entry)
{
    const struct plugin *plugin = stage->plugin;
    if (!plugin->collector.read)
        return fail_at(entry->place, "%s collects nothing itself; other collectors consult it",
                       plugin->about.name);
    bool is_live = plugin->collector.flags & PK_COLLECTOR_LIVE;
    plan->is_live |= is_live;

    const struct node *side = node_find(entry, "side");
    pk_value value = {0};
    pk_error *error = side ? value_parse(&SIDE, side, &plan->arena, &value) : NULL;
    if (error)
        return error;
    stage->side = side ? PK_SIDE_BEFORE + (uint32_t)value.integer : PK_SIDE_NONE;
    plan->is_diff |= side != NULL;
    PK_EACH (other, &plan->collectors)
        if (is_live && other->plugin->collector.flags & PK_COLLECTOR_LIVE &&
            other->side != stage->side)
            return fail_at(entry->place, "live collectors share one run, and so one side");
    return NULL;
}

static pk_error *check_sides(const struct plan *plan)
{
    bool seen[PK_SIDE_AFTER + 1] = {0};
    PK_EACH (stage, &plan->collectors) {
        seen[stage->side] = true;
        if (plan->is_diff && !stage->side)
            return fail_at(stage->settings.place,
                           "in a diff every collector needs a side, before or after");
    }
    if (seen[PK_SIDE_BEFORE] != seen[PK_SIDE_AFTER])
        return fail_at(plan->collectors.rows[0].settings.place,
                       "a diff needs a collector for each side, before and after");
    return NULL;
}

static bool serves_all_views(const struct plugin *plugin)
{
    return plugin->processor.record || plugin->processor.flags & PK_PROCESSOR_DEFAULT;
}

/* A view asks for a processor by giving one of its options a value. */
static bool is_asked_for(const struct plan *plan, const struct plugin *plugin,
                         const struct view *view)
{
    bool asked = plugin->processor.flags & PK_PROCESSOR_DEFAULT;
    PK_EACH_ROW (pk_option, option, plugin->about.options) {
        const pk_value *value = setting(&view->settings, option->name);
        asked |=
            option->type == PK_OPTION_BOOL ? value->integer != 0 : value->text || value->list.count;
    }
    /* One that the pipeline lists has the place that it was given there. */
    PK_EACH (stage, &plan->processors)
        asked &= stage->plugin != plugin || !serves_all_views(plugin);
    return asked;
}

/* Those that serve all views go before the listed ones. `own` is an exporter's report section. */
static pk_error *add_view_processors(struct plan *plan, struct view *view, uint32_t scope,
                                     const struct node *own)
{
    PK_AUTO_VECTOR plugin_list plugins = {0};
    loader_default_processors(plan->loader, &plugins);
    stage_list *stages = &plan->processors;
    uint32_t first = 0;
    PK_EACH (row, &plugins) {
        const struct plugin *plugin = *row;
        PK_EACH_ROW (pk_option, option, plugin->about.options)
            if (serves_all_views(plugin) && node_find(own, option->name))
                return view_check_common(own, option->name);
        if ((scope == ALL_VIEWS) != serves_all_views(plugin) || !is_asked_for(plan, plugin, view))
            continue;
        struct stage stage = {.plugin = plugin, .settings = view->settings, .scope = scope};
        if (!(plugin->processor.flags & PK_PROCESSOR_VIEW))
            pk_error_destroy(settings_init(&stage.settings, plugin->about.options,
                                           view->settings.place, &plan->arena));
        pk_push(stages, stage);
        if (scope == ALL_VIEWS) {
            memmove(stages->rows + first + 1, stages->rows + first,
                    (stages->count - 1 - first) * sizeof stage);
            stages->rows[first++] = stage;
        }
    }
    return NULL;
}

/* Adds the processors of a view, and has the run keep the detail that it needs. */
static pk_error *use_view(struct plan *plan, struct view *view, uint32_t scope,
                          const struct node *own, uint32_t exporter_flags)
{
    pk_error *error = add_view_processors(plan, view, scope, own);
    view_set_detail(view, exporter_flags);
    struct selection *selection = &plan->selection;
    PK_EACH (stage, &plan->processors) {
        if (stage->plugin->processor.report && !stage->plugin->bundled) /* it may read anything */
            view->exporter_flags &= ~(PK_EXPORTER_ITEMS_ON_DEMAND | PK_EXPORTER_NO_STACKS);
        if (stage->plugin->processor.stack &&
            (stage->scope == scope || stage->scope == ALL_VIEWS)) {
            view->has_processors = true;
            view->shared.flags |= PK_VIEW_FILTERED;
            selection->detail.lines |= view->show_inlined || stage->scope == ALL_VIEWS;
        }
    }
    const char **only = &selection->sources.event, *event = setting_text(&view->settings, "event");
    bool needs_others = plan->views++ && !pk_same_text(event, *only);
    *only = needs_others || setting_given(&view->settings, "order-by") ? NULL : event;
    selection->sources.flags |= view_goes_by_ids(view) || view->detail.cpus ? PK_SELECTION_IDS : 0;
    selection->detail.ids |= view->detail.ids;
    selection->detail.cpus |= view->detail.cpus;
    selection->detail.times |= view->detail.times;
    selection->detail.wakers |= view->detail.wakers;
    selection->detail.edges |= view->detail.edges;
    selection->detail.lines |= view->detail.lines;
    selection->edge_stacks |= view->detail.edges && view->has_processors;
    selection->stacks |= !(view->exporter_flags & PK_EXPORTER_NO_STACKS);
    return error;
}

static enum stream_mode stream_mode_of(const struct stage *stage)
{
    const pk_exporter *exporter = &stage->plugin->exporter;
    const struct view *view = &stage->view;
    if (!exporter->records || exporter->flags & PK_EXPORTER_DEFINITIONS_ONLY)
        return STREAM_DEFINITIONS;
    bool waits =
        view->has_processors || view_has_filter(view, 0, FILTER_COUNT) ||
        setting_given(&view->settings, "event") || setting_integer(&view->settings, "native") ||
        (exporter->flags & PK_EXPORTER_SAVES_DERIVED && setting_given(&view->settings, "time"));
    return waits ? STREAM_DEFERRED : STREAM_DIRECT;
}

static pk_error *read_exporter(struct plan *plan, struct stage *stage, const struct node *entry,
                               const struct node *root)
{
    const pk_exporter *exporter = &stage->plugin->exporter;
    const struct node *output = node_find(entry, "output");
    pk_value value = {.text = exporter->default_output ? exporter->default_output : "-"};
    pk_error *error = output ? value_parse(&OUTPUT, output, &plan->arena, &value) : NULL;
    if (error)
        return error;
    stage->output = value.text;
    stage->output_place = output ? output->place : stage->settings.place;
    const struct node *own = node_find(entry, "report");
    if ((error = view_read(&stage->view, plan->report.settings.options, node_find(root, "report"),
                           own, plan->is_diff, stage->settings.place, &plan->arena)) ||
        (error = use_view(plan, &stage->view, plan->exporters.count - 1, own,
                          exporter->flags | (exporter->report ? 0 : PK_EXPORTER_NO_LINES))))
        return error;
    plan->has_live_view |= plan->is_live && exporter->flags & PK_EXPORTER_SCREEN;
    plan->stack_readers += !(exporter->flags & PK_EXPORTER_NO_STACKS && exporter->save);
    if (plan->has_live_view && plan->stack_readers > 1)
        return fail_at(stage->settings.place,
                       "a live view forgets what it has shown, so only backtrack can go beside it");
    if ((stage->stream = stream_mode_of(stage)) == STREAM_DEFERRED && exporter->save)
        return fail_at(stage->settings.place,
                       "%s saves while the run goes on, which is too early for filters; filter its "
                       "files instead",
                       stage->plugin->about.name);
    plan->selection.stacks |= stage->stream == STREAM_DEFERRED;
    plan->selection.edge_stacks |= stage->stream == STREAM_DEFERRED && stage->view.detail.edges;
    return NULL;
}

static pk_error *read_stages(struct plan *plan, const struct node *root, uint32_t kind,
                             stage_list *stages)
{
    const struct node *section = node_find(root, plan_section(kind));
    if (section && section->kind != NODE_LIST && section->kind != NODE_EMPTY)
        return fail_at(section->place, "%s: expected a list, found %s; begin each entry with '- '",
                       plan_section(kind), node_kind_name(section));
    EACH_CHILD (entry, section) {
        if (stages->count == STAGE_LIMIT)
            return fail_at(entry->place, "more than %d %s", STAGE_LIMIT, plan_section(kind));
        const struct plugin *plugin = NULL;
        pk_error *error = plan_entry_plugin(plan->loader, kind, entry, &plugin);
        if (!plugin || (error = add_stage(plan, stages, plugin, entry, entry->place)))
            return error;
        struct stage *stage = &stages->rows[stages->count - 1];
        if (kind == PK_COLLECTOR)
            error = read_collector(plan, stage, entry);
        else if (kind == PK_EXPORTER)
            error = read_exporter(plan, stage, entry, root);
        if (error)
            return error;
    }
    return NULL;
}

static pk_error *read_symbolizers(struct plan *plan, const struct node *root)
{
    const struct node *section = node_find(root, "symbolizers");
    if (section && section->kind != NODE_EMPTY)
        return read_stages(plan, root, PK_SYMBOLIZER, &plan->symbolizers);
    PK_AUTO_VECTOR plugin_list defaults = {0};
    loader_default_symbolizers(plan->loader, &defaults);
    pk_error *error = NULL;
    for (uint32_t i = 0; i < defaults.count && !error; i++)
        error = add_stage(plan, &plan->symbolizers, defaults.rows[i], NULL, root->place);
    return error;
}

pk_error *plan_build(struct plan *plan, const struct document *document, struct loader *loader)
{
    *plan = (struct plan){.loader = loader, .selection.sources.size = sizeof(pk_selection)};
    const struct node *root = document->root;
    pk_error *error;
    if ((error = settings_read(&(struct settings){0}, root, "a pipeline", SECTIONS, NULL)) ||
        (error = target_read(&plan->target, node_find(root, "target"), root->place, &plan->arena,
                             &plan->selection)) ||
        (error = read_stages(plan, root, PK_COLLECTOR, &plan->collectors)) ||
        (error = check_sides(plan)))
        return error;
    if (!plan->collectors.count)
        return fail_at(root->place, "a pipeline needs 'collectors:', with at least one entry");
    if ((error = read_symbolizers(plan, root)) ||
        (error = read_stages(plan, root, PK_PROCESSOR, &plan->processors)) ||
        (error = view_read(&plan->report, plan_report_options(loader, &plan->arena),
                           node_find(root, "report"), NULL, plan->is_diff, root->place,
                           &plan->arena)) ||
        (error = view_select(&plan->report, &plan->selection)) ||
        (error = add_view_processors(plan, &plan->report, ALL_VIEWS, NULL)))
        return error;
    plan->selection.sources.flags = plan->is_diff ? PK_SELECTION_DIFF : 0;
    if (setting_given(&plan->report.settings, "fail-above") &&
        (error = use_view(plan, &plan->report, PIPELINE_VIEW, NULL, PK_EXPORTER_KEYS_ONLY)))
        return error;
    return read_stages(plan, root, PK_EXPORTER, &plan->exporters);
}

void plan_deinit(struct plan *plan)
{
    pk_vector_clear(&plan->collectors);
    pk_vector_clear(&plan->symbolizers);
    pk_vector_clear(&plan->processors);
    pk_vector_clear(&plan->exporters);
    pk_arena_clear(&plan->arena);
}
