#include "cli/editing.h"

#include "config/yaml_file.h"

void edit_set(struct document *document, struct node *map, const char *key, const char *text,
              const char *place)
{
    /* Whatever else a file has there is reported when the pipeline is checked. */
    if (map->kind == NODE_MAP)
        node_put(document, map, key, node_create_text(document, text, place))->from_flag = true;
}

void edit_append(struct document *document, struct node *map, const char *key, const char *text,
                 const char *place)
{
    if (map->kind != NODE_MAP)
        return;
    struct node *list = node_find(map, key);
    if (!list || !list->from_flag || list->kind != NODE_LIST)
        list = node_put(document, map, key, node_create(document, NODE_LIST, place));
    list->from_flag = true;
    node_append(list, node_create_text(document, text, place));
}

struct node *edit_section(struct invocation *invocation, const char *name)
{
    return node_ensure(&invocation->document, invocation->document.root, name, NODE_MAP);
}

static const char *plugin_for_format(const char *format)
{
    return strcmp(format, "protobuf") == 0 ? "pprof" : format;
}

struct node *edit_add_entry(struct invocation *invocation, uint32_t kind, const char *name,
                            const char *place)
{
    struct document *document = &invocation->document;
    struct node *list = node_ensure(document, document->root, plan_section(kind), NODE_LIST);
    struct node *entry = node_append(list, node_create(document, NODE_MAP, place));
    edit_set(document, entry, "plugin", kind == PK_EXPORTER ? plugin_for_format(name) : name,
             place);
    return entry;
}

void edit_complete_exporters(struct invocation *invocation, const char *default_exporter)
{
    struct document *document = &invocation->document;
    struct node *list = node_ensure(document, document->root, "exporters", NODE_LIST);
    if (list->kind == NODE_LIST && !list->first)
        edit_add_entry(invocation, PK_EXPORTER, default_exporter, document->root->place);
    EACH_CHILD (entry, list) {
        struct node *name = entry->kind == NODE_TEXT ? entry : node_find(entry, "plugin");
        if (name && name->kind == NODE_TEXT)
            name->text = plugin_for_format(name->text);
    }
}

struct assignment {
    struct invocation *invocation;
    const char *place;
    const char *owner;
    const char *key;
    const char *value;
    pk_nearest nearest_owner;
    int assigned;
    struct node *namesake; /* an entry of the owner's name that has no such option */
};

static pk_error *assign_in(struct assignment *assignment, struct node *map, const char *key)
{
    struct document *document = &assignment->invocation->document;
    assignment->assigned++;
    if (map->kind == NODE_TEXT && !map->key) {
        map->kind = NODE_MAP;
        edit_set(document, map, "plugin", map->text, map->place);
    }
    if (map->kind == NODE_MAP && pk_starts_with(key, "report.")) {
        map = node_ensure(document, map, "report", NODE_MAP);
        key += strlen("report.");
    }
    edit_set(document, map, key, assignment->value, assignment->place);
    if (map->kind != NODE_MAP || assignment->value[0] != '[')
        return NULL;
    struct node *list;
    pk_error *error = yaml_read_text(document, assignment->place, assignment->value,
                                     strlen(assignment->value), &list);
    if (!error)
        node_put(document, map, key, list)->from_flag = true;
    return error;
}

static bool has_key(const struct plugin *plugin, const char *key)
{
    for (const char *const *own = plugin_host_keys(plugin->about.kind); *own; own++)
        if (pk_starts_with(key, *own) && (!key[strlen(*own)] || key[strlen(*own)] == '.'))
            return true;
    return options_find(plugin->about.options, key);
}

/* One name can be a collector's and an exporter's, so the option decides. */
static pk_error *assign_in_plugins(struct assignment *assignment, uint32_t kind)
{
    struct invocation *invocation = assignment->invocation;
    EACH_CHILD (entry, node_find(invocation->document.root, plan_section(kind))) {
        const struct plugin *plugin;
        pk_error *error = plan_entry_plugin(invocation->loader, kind, entry, &plugin);
        if (error)
            return error;
        pk_nearest_offer(&assignment->nearest_owner, plugin->about.name);
        if (strcmp(plugin->about.name, plugin_for_format(assignment->owner)) != 0)
            continue;
        if (!has_key(plugin, assignment->key))
            assignment->namesake = entry;
        else if ((error = assign_in(assignment, entry, assignment->key)))
            return error;
    }
    return NULL;
}

/* A default symbolizer has no entry to hold an option, so then all of them get one. */
static void list_symbolizers_if_named(struct assignment *assignment)
{
    struct invocation *invocation = assignment->invocation;
    const struct node *section = node_find(invocation->document.root, "symbolizers");
    if (section && section->kind != NODE_EMPTY)
        return;
    PK_AUTO_VECTOR plugin_list defaults = {0};
    loader_default_symbolizers(invocation->loader, &defaults);
    bool named = false;
    PK_EACH (plugin, &defaults) {
        pk_nearest_offer(&assignment->nearest_owner, (*plugin)->about.name);
        named |= strcmp((*plugin)->about.name, assignment->owner) == 0;
    }
    for (uint32_t i = 0; named && i < defaults.count; i++)
        edit_add_entry(invocation, PK_SYMBOLIZER, defaults.rows[i]->about.name, assignment->place);
}

pk_error *edit_assign(struct invocation *invocation, const char *text)
{
    PK_AUTO_FREE char *place = pk_format("--set %s", text);
    PK_AUTO_FREE char *owner = pk_strdup(text);
    char *value = strchr(owner, '=');
    if (value)
        *value++ = '\0';
    char *key = strchr(owner, '.');
    if (!value || !key)
        return fail_at(place, "write it as PLUGIN.OPTION=VALUE, such as sample.frequency=99");
    *key++ = '\0';

    struct assignment assignment = {invocation,        place, owner, key, value,
                                    {.wanted = owner}, 0,     NULL};
    if (strcmp(owner, "target") == 0 || strcmp(owner, "report") == 0)
        return assign_in(&assignment, edit_section(invocation, owner), key);
    pk_nearest_offer(&assignment.nearest_owner, "target");
    pk_nearest_offer(&assignment.nearest_owner, "report");
    list_symbolizers_if_named(&assignment);
    pk_error *error = NULL;
    for (uint32_t kind = PK_COLLECTOR; kind <= PK_PROCESSOR && !error; kind++)
        error = assign_in_plugins(&assignment, kind);
    if (error || assignment.assigned)
        return error;
    /* Checking the pipeline then names the nearest option. */
    if (assignment.namesake)
        return assign_in(&assignment, assignment.namesake, key);
    PK_AUTO_VECTOR pk_scratch scratch = {0};
    return fail_at(place, "the pipeline has no plugin '%s'%s", owner,
                   suggestion(&assignment.nearest_owner, "--print-pipeline shows it", &scratch));
}

void edit_complete_target(struct invocation *invocation)
{
    static const char *const choices[] = {"pids", "tids", "name", "command", "cgroup", "system"};
    /* A command leaves the last two alone: beside them it sets the duration. */
    enum {
        COMMAND = 3
    };
    struct node *target = edit_section(invocation, "target");
    PK_EACH (word, &invocation->program)
        edit_append(&invocation->document, target, "command", *word, "the command");

    size_t replaced = 0;
    for (size_t i = 0; i < PK_COUNT_OF(choices); i++) {
        const struct node *choice = node_find(target, choices[i]);
        if (choice && choice->from_flag && !pk_same_text(choice->text, "false"))
            replaced = PK_MAX(replaced, i == COMMAND ? COMMAND : PK_COUNT_OF(choices));
    }
    for (size_t i = 0; i < replaced; i++) {
        const struct node *choice = node_find(target, choices[i]);
        if (choice && !choice->from_flag)
            node_remove(target, choices[i]);
    }
}
