#include "base/labels.h"

pk_array pk_labels_intern(struct pk_label_pool *pool, pk_array labels)
{
    pk_label set[PK_LABEL_LIMIT + 1];
    uint32_t count = 0;
    for (uint32_t i = 0; i < PK_MIN(labels.count, PK_COUNT_OF(set)); i++) {
        const pk_label *label = PK_ROW(pk_label, labels, i);
        const char *key = pk_intern(&pool->texts, label->key);
        uint32_t at = 0;
        while (at < count && strcmp(set[at].key, key) < 0)
            at++;
        if (at == count || set[at].key != key)
            memmove(set + at + 1, set + at, (count++ - at) * sizeof *set);
        set[at] = (pk_label){key, pk_intern(&pool->texts, label->value)};
    }
    if (!count)
        return (pk_array){0};
    uint32_t number = pk_array_pool_number(&pool->sets, (pk_array){set, count, sizeof *set});
    return pk_array_pool_get(&pool->sets, number);
}

void pk_labels_clear(struct pk_label_pool *pool)
{
    pk_pool_clear(&pool->texts);
    pk_array_pool_clear(&pool->sets);
}
