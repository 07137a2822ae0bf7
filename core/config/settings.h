/* The values of all the options in one table. */
#ifndef CORE_CONFIG_SETTINGS_H
#define CORE_CONFIG_SETTINGS_H

#include "config/value.h"

struct settings {
    pk_array options; /* pk_option */
    pk_value *values;
    const char **places; /* where each was set, or NULL */
    const char *place;   /* of the whole */
};

const pk_option *options_find(pk_array options, const char *name);

/* Every option gets its default. Settings live in the arena. */
pk_error *settings_init(struct settings *settings, pk_array options, const char *place,
                        pk_arena *arena);

/*
 * Takes the values of a map, which may be NULL. `owner` names it in messages, and the keys in the
 * NULL-ended `other_keys` are left to the caller.
 */
pk_error *settings_read(struct settings *settings, const struct node *map, const char *owner,
                        const char *const *other_keys, pk_arena *arena);

/* An option that is not in the table has no value. */
const pk_value *setting(const struct settings *settings, const char *name);

/* Where an option was set; else the place of the whole. `name` may be NULL. */
const char *setting_place(const struct settings *settings, const char *name);

static inline int64_t setting_integer(const struct settings *settings, const char *name)
{
    return setting(settings, name)->integer;
}

static inline const char *setting_text(const struct settings *settings, const char *name)
{
    return setting(settings, name)->text;
}

static inline pk_array setting_list(const struct settings *settings, const char *name)
{
    return setting(settings, name)->list;
}

static inline bool setting_given(const struct settings *settings, const char *name)
{
    return setting(settings, name)->given;
}

/* A list of process, thread or CPU numbers, as int32_t rows in the arena. */
pk_error *setting_ids(const struct settings *settings, const char *name, pk_arena *arena,
                      pk_array *ids);
pk_error *setting_cpus(const struct settings *settings, const char *name, pk_arena *arena,
                       pk_array *cpus);

/* Checks that every text of a list reads KEY=VALUE. */
pk_error *setting_check_labels(const struct settings *settings, const char *name);

#endif
