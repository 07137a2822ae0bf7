/* A pool of interned texts: equal texts get one pointer and one number. A zeroed pool is empty. */
#ifndef PROFKIT_BASE_POOL_H
#define PROFKIT_BASE_POOL_H

#include "base/table.h"

typedef struct pk_pool {
    PK_TABLE(const char *) texts; /* by number, from 0 in order of arrival */
    pk_arena arena;
} pk_pool;

/* The number of the `length` bytes at `text`, which hold no NUL. */
uint32_t pk_pool_number(pk_pool *pool, const char *text, size_t length);

const char *pk_pool_text(const pk_pool *pool, uint32_t number);

/* The pool's copy, which lives until the pool is cleared. NULL stays NULL. */
const char *pk_intern(pk_pool *pool, const char *text);

void pk_pool_clear(pk_pool *pool);

/* The same for arrays, which are compared as bytes. A zeroed pool is empty. */
typedef struct pk_array_pool {
    PK_TABLE(struct {
        uint64_t key; /* the hash of the array, or a number after it if that was taken */
        pk_array array;
    })
    arrays;
    pk_arena arena;
} pk_array_pool;

uint32_t pk_array_pool_number(pk_array_pool *pool, pk_array array);

/* The pool's copy, which lives until the pool is cleared. */
static inline pk_array pk_array_pool_get(const pk_array_pool *pool, uint32_t number)
{
    return pool->arrays.rows[number].array;
}

void pk_array_pool_clear(pk_array_pool *pool);

#endif
