#include "cli/compose.h"

#include "cli/editing.h"
#include "cli/flags.h"

static const pk_option OUTPUT = {
    .name = "output",
    .type = PK_OPTION_TEXT,
    .letter = 'o',
    .help = "Where to write; - is standard output",
};

static pk_error *compose_plugin(struct invocation *invocation, uint32_t kind, const char *name,
                                const char *place)
{
    struct node *entry = edit_add_entry(invocation, kind, name, place);
    const struct plugin *plugin;
    pk_error *error = plan_entry_plugin(invocation->loader, kind, entry, &plugin);
    if (error)
        return error;
    PK_AUTO_FREE char *text =
        pk_format("%s %s", kind == PK_COLLECTOR ? "Collector" : "Exporter", plugin->about.name);
    const char *heading = document_text(&invocation->document, text);
    if (kind == PK_EXPORTER) {
        pk_option *output = pk_arena_copy(&invocation->document.arena, &OUTPUT, sizeof OUTPUT);
        output->default_value = plugin->exporter.default_output;
        flags_offer(invocation, heading, (pk_array){output, 1, sizeof *output}, entry);
    }
    flags_offer(invocation, heading, plugin->about.options, entry);
    return NULL;
}

pk_error *compose_collector(struct invocation *invocation, const char *name)
{
    return compose_plugin(invocation, PK_COLLECTOR, name, invocation->document.root->place);
}

pk_error *compose_exporter(struct invocation *invocation, const char *name)
{
    const char *chosen = name ? NULL : invocation_known(invocation, "format");
    if (chosen)
        return compose_plugin(invocation, PK_EXPORTER, chosen, "-f");
    name = name ? name : options_find(invocation->command->options, "format")->default_value;
    return compose_plugin(invocation, PK_EXPORTER, name, invocation->document.root->place);
}

void compose_target(struct invocation *invocation)
{
    struct node *target = edit_section(invocation, "target");
    const pk_option *late = options_find(TARGET_OPTIONS, "descendants"); /* and restart */
    PK_EACH_ROW (pk_option, option, TARGET_OPTIONS)
        if (strcmp(option->name, "command") != 0 && option != late && option != late + 1)
            flags_offer(invocation, "Target", (pk_array){option, 1, sizeof *option}, target);
    invocation->late_target_options = (pk_array){late, 2, sizeof *late};
    compose_in_milliseconds(invocation, "delay");
}

void compose_report(struct invocation *invocation)
{
    invocation->report_options =
        plan_report_options(invocation->loader, &invocation->document.arena);
    pk_array first = REPORT_OPTIONS;
    first.count = (uint32_t)(options_find(first, "fail-above") + 1 - (const pk_option *)first.rows);
    flags_offer(invocation, REPORT_HEADING, first, edit_section(invocation, "report"));
}

void compose_symbol_flags(struct invocation *invocation)
{
    static const char *const names[] = {"symbol-dir", "explain-symbols"};
    for (size_t i = 0; i < PK_COUNT_OF(names); i++)
        flags_offer(invocation, REPORT_HEADING,
                    (pk_array){options_find(REPORT_OPTIONS, names[i]), 1, sizeof(pk_option)},
                    edit_section(invocation, "report"));
}

void compose_no_symbolizers(struct invocation *invocation)
{
    node_ensure(&invocation->document, invocation->document.root, "symbolizers", NODE_LIST);
}

void compose_alias(struct invocation *invocation, const char *option, const char *name,
                   uint32_t letter, const char *implied)
{
    PK_EACH (flag, &invocation->flags) {
        if (pk_same_text(flag->name, option)) {
            flags_add(invocation, (struct flag){name, letter, flag->option, implied, flag->section,
                                                flag->heading, flag->bare_unit});
            return;
        }
    }
}

void compose_in_milliseconds(struct invocation *invocation, const char *name)
{
    PK_EACH (flag, &invocation->flags)
        if (pk_same_text(flag->name, name))
            flag->bare_unit = "ms";
}

struct node *composed_entry(const struct invocation *invocation, uint32_t kind)
{
    return node_find(invocation->document.root, plan_section(kind))->first;
}
