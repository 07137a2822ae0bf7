/* Interned sets of sample labels. A zeroed pool is empty. */
#ifndef PROFKIT_BASE_LABELS_H
#define PROFKIT_BASE_LABELS_H

#include "base/pool.h"

#include <profkit/record.h>

struct pk_label_pool {
    pk_pool texts;
    pk_array_pool sets;
};

/* The pool's copy, sorted by key and with the last value of each. Equal sets get equal rows. */
pk_array pk_labels_intern(struct pk_label_pool *pool, pk_array labels);

/* Whether `text` is KEY=VALUE for this key and value. */
static inline bool pk_label_reads(const char *key, const char *value, const char *text)
{
    size_t length = strlen(key);
    return strncmp(text, key, length) == 0 && text[length] == '=' &&
           !strcmp(text + length + 1, value);
}

void pk_labels_clear(struct pk_label_pool *pool);

#endif
