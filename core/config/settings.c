#include "config/settings.h"

#include "base/system.h"

static uint32_t option_index(pk_array options, const char *name)
{
    for (uint32_t i = 0; name && i < options.count; i++)
        if (same_key(PK_ROW(pk_option, options, i)->name, name))
            return i;
    return PK_NONE;
}

const pk_option *options_find(pk_array options, const char *name)
{
    uint32_t index = option_index(options, name);
    return index == PK_NONE ? NULL : PK_ROW(pk_option, options, index);
}

pk_error *settings_init(struct settings *settings, pk_array options, const char *place,
                        pk_arena *arena)
{
    *settings = (struct settings){
        .options = options,
        .values = pk_arena_allocate(arena, options.count * sizeof *settings->values),
        .places = pk_arena_allocate(arena, options.count * sizeof *settings->places),
        .place = place,
    };
    pk_error *error = NULL;
    for (uint32_t i = 0; i < options.count && !error; i++)
        error = value_default(PK_ROW(pk_option, options, i), arena, &settings->values[i]);
    return error;
}

static bool is_listed(const char *const *keys, const char *key)
{
    for (; keys && *keys; keys++)
        if (same_key(*keys, key))
            return true;
    return false;
}

static pk_error *unknown_key(const struct settings *settings, const struct node *node,
                             const char *owner, const char *const *other_keys)
{
    pk_nearest nearest = {.wanted = node->key};
    PK_AUTO_VECTOR pk_scratch known = {0};
    const char *separator = "its keys are ";
    PK_EACH_ROW (pk_option, option, settings->options) {
        pk_nearest_offer(&nearest, option->name);
        pk_text_append(&known, "%s%s", known.count ? ", " : separator, option->name);
    }
    for (; other_keys && *other_keys; other_keys++) {
        pk_nearest_offer(&nearest, *other_keys);
        pk_text_append(&known, "%s%s", known.count ? ", " : separator, *other_keys);
    }
    PK_AUTO_VECTOR pk_scratch scratch = {0};
    return fail_at(node->key_place, "%s has no key '%s'%s", owner, node->key,
                   suggestion(&nearest, known.rows ? known.rows : "", &scratch));
}

pk_error *settings_read(struct settings *settings, const struct node *map, const char *owner,
                        const char *const *other_keys, pk_arena *arena)
{
    if (!map || map->kind == NODE_EMPTY)
        return NULL;
    if (map->kind != NODE_MAP)
        return fail_at(map->place, "%s: expected keys and values, found %s", owner,
                       node_kind_name(map));
    EACH_CHILD (child, map) {
        uint32_t index = option_index(settings->options, child->key);
        if (index == PK_NONE && !is_listed(other_keys, child->key))
            return unknown_key(settings, child, owner, other_keys);
        const struct node *first = node_find(map, child->key);
        if (first != child)
            return fail_at(child->key_place, "'%s' is already set at %s; keep one of them",
                           child->key, first->key_place);
        if (index == PK_NONE)
            continue;
        const pk_option *option = PK_ROW(pk_option, settings->options, index);
        pk_error *error = value_parse(option, child, arena, &settings->values[index]);
        if (error)
            return error;
        settings->places[index] = child->place;
    }
    return NULL;
}

const pk_value *setting(const struct settings *settings, const char *name)
{
    static const pk_value none = {.size = sizeof none};
    uint32_t index = option_index(settings->options, name);
    return index == PK_NONE ? &none : &settings->values[index];
}

const char *setting_place(const struct settings *settings, const char *name)
{
    uint32_t index = option_index(settings->options, name);
    return index != PK_NONE && settings->places[index] ? settings->places[index] : settings->place;
}

static pk_array keep_ids(const pk_ids *ids, pk_arena *arena)
{
    pk_array kept = PK_ARRAY_OF(ids);
    kept.rows = pk_arena_copy(arena, ids->rows, ids->count * sizeof *ids->rows);
    return kept;
}

pk_error *setting_ids(const struct settings *settings, const char *name, pk_arena *arena,
                      pk_array *ids)
{
    PK_AUTO_VECTOR pk_ids found = {0};
    PK_EACH_ROW (const char *, text, setting_list(settings, name)) {
        char *end;
        long id = strtol(*text, &end, 10);
        if (*end || id < 0 || id > INT32_MAX)
            return fail_at(setting_place(settings, name), "%s: '%s' is not a process or thread id",
                           name, *text);
        if (!pk_ids_contain(&found, (int32_t)id))
            pk_push(&found, (int32_t)id);
    }
    *ids = keep_ids(&found, arena);
    return NULL;
}

pk_error *setting_cpus(const struct settings *settings, const char *name, pk_arena *arena,
                       pk_array *cpus)
{
    PK_AUTO_VECTOR pk_ids found = {0};
    PK_EACH_ROW (const char *, text, setting_list(settings, name)) {
        pk_error *error = pk_parse_cpus(*text, &found);
        if (error)
            return pk_error_wrap(error, "%s: %s", setting_place(settings, name), name);
    }
    *cpus = keep_ids(&found, arena);
    return NULL;
}

pk_error *setting_check_labels(const struct settings *settings, const char *name)
{
    PK_EACH_ROW (const char *, label, setting_list(settings, name))
        if (**label == '=' || !strchr(*label, '='))
            return fail_at(setting_place(settings, name), "%s: write '%s' as KEY=VALUE", name,
                           *label);
    return NULL;
}
