/*
 * C++ and Rust names as people say them: without the return type, template arguments and
 * parameters. The names of other languages stay as they are.
 */
#ifndef PROFKIT_BASE_SHORT_NAME_H
#define PROFKIT_BASE_SHORT_NAME_H

#include "base/pool.h"
#include "base/text.h"

static inline bool pk_name_may_shorten(const char *name)
{
    return name && strpbrk(name, "<(");
}

/* The shortest form. It is `name` itself, or lives in `scratch`. */
const char *pk_bare_name(const char *name, pk_scratch *scratch);

/* Whether `wanted` is the name: whole, without its return type or parameters, or shortest. */
bool pk_name_is(const char *name, const char *wanted);

/*
 * Short forms that keep what tells some names apart, as in `sort<Order*, ...>`. A zeroed set is
 * empty. Add interned names, shorten them all at once, and then look them up.
 */
typedef struct pk_short_names {
    PK_TABLE(struct {
        const char *key;
        const char *text;
    })
    names;
    pk_pool texts;
} pk_short_names;

static inline void pk_short_names_add(pk_short_names *set, const char *name)
{
    if (name)
        pk_table_put(&set->names, &name, NULL);
}

void pk_short_names_make(pk_short_names *set);

/* A name that is not in the set stays as it is. */
const char *pk_short_name(const pk_short_names *set, const char *name);

void pk_short_names_clear(pk_short_names *set);

#endif
