#include "base/pool.h"

uint32_t pk_pool_number(pk_pool *pool, const char *text, size_t length)
{
    pk_table_core *table = &pool->texts.core;
    uint32_t hash = (uint32_t)pk_hash(text, length);
    for (uint32_t at = hash & table->mask; table->slots && table->slots[at].row;
         at = (at + 1) & table->mask) {
        if (table->slots[at].hash != hash)
            continue;
        uint32_t number = table->slots[at].row - 1;
        const char *known = pool->texts.rows[number];
        if (strncmp(known, text, length) == 0 && known[length] == '\0')
            return number;
    }
    uint32_t number = pk_table_add_(table, hash, sizeof *pool->texts.rows);
    pool->texts.rows[number] = pk_arena_text(&pool->arena, text, length);
    return number;
}

const char *pk_pool_text(const pk_pool *pool, uint32_t number)
{
    return pool->texts.rows[number];
}

const char *pk_intern(pk_pool *pool, const char *text)
{
    return text ? pk_pool_text(pool, pk_pool_number(pool, text, strlen(text))) : NULL;
}

void pk_pool_clear(pk_pool *pool)
{
    pk_table_clear(&pool->texts);
    pk_arena_clear(&pool->arena);
}

uint32_t pk_array_pool_number(pk_array_pool *pool, pk_array array)
{
    size_t size = (size_t)array.count * array.stride;
    const void *bytes = size ? array.rows : "";
    for (uint64_t key = pk_hash(bytes, size);; key++) {
        bool added;
        uint32_t number = pk_table_intern(&pool->arrays, &key, &added);
        pk_array *known = &pool->arrays.rows[number].array;
        if (added)
            *known =
                (pk_array){pk_arena_copy(&pool->arena, bytes, size), array.count, array.stride};
        if (known->count == array.count && known->stride == array.stride &&
            memcmp(known->rows, bytes, size) == 0)
            return number;
    }
}

void pk_array_pool_clear(pk_array_pool *pool)
{
    pk_table_clear(&pool->arrays);
    pk_arena_clear(&pool->arena);
}
