/*
 * A hash table whose rows are numbered in the order of their arrival, which makes it an interner
 * too. A row's first member is its `key`, compared as bytes: leave no padding in it. A zeroed table
 * is empty, rows move when it grows, and none is ever removed.
 *
 *     PK_TABLE(struct { int32_t key; uint64_t samples; }) threads = {0};
 *     pk_table_put(&threads, &tid, NULL)->samples++;
 *     pk_table_clear(&threads);
 */
#ifndef PROFKIT_BASE_TABLE_H
#define PROFKIT_BASE_TABLE_H

#include "base/vector.h"

typedef struct pk_slot {
    uint32_t hash;
    uint32_t row; /* its index + 1; 0 in a free slot */
} pk_slot;

typedef struct pk_table_core {
    void *rows;
    uint32_t count;
    uint32_t capacity;
    pk_slot *slots;
    uint32_t mask;
} pk_table_core;

#define PK_TABLE(...)                      \
    union {                                \
        pk_table_core core;                \
        struct {                           \
            __typeof__(__VA_ARGS__) *rows; \
            uint32_t count;                \
        };                                 \
    }

/* For a key that has both pointers and 64-bit numbers, which a 32-bit machine would pad. */
#define PK_UNPADDED __attribute__((packed, aligned(sizeof(void *))))

/* Multiplying by it mixes a word into the high bits. */
#define PK_HASH_FACTOR UINT64_C(0x9e3779b97f4a7c15)

static inline uint64_t pk_hash(const void *bytes, size_t size)
{
    uint64_t hash = size;
    const char *next = bytes;
    for (; size >= sizeof hash; size -= sizeof hash, next += sizeof hash) {
        uint64_t word;
        memcpy(&word, next, sizeof word);
        hash = (hash ^ word) * PK_HASH_FACTOR;
        hash ^= hash >> 32;
    }
    uint64_t tail = 0;
    memcpy(&tail, next, size);
    hash = (hash ^ tail) * PK_HASH_FACTOR;
    return hash ^ (hash >> 32);
}

/* Adds a zeroed row that is found by `hash`, and returns its index. */
uint32_t pk_table_add_(pk_table_core *table, uint32_t hash, size_t row_size);
void pk_table_clear_(pk_table_core *table);

/* Inlined everywhere, so that hashing and comparing are compiled for one size of key. */
__attribute__((always_inline)) static inline void *
pk_table_find_(const pk_table_core *table, const void *key, size_t key_size, size_t row_size)
{
    if (!table->slots)
        return NULL;
    uint32_t hash = (uint32_t)pk_hash(key, key_size);
    for (uint32_t at = hash & table->mask; table->slots[at].row; at = (at + 1) & table->mask) {
        char *row = (char *)table->rows + (table->slots[at].row - 1) * row_size;
        if (table->slots[at].hash == hash && memcmp(row, key, key_size) == 0)
            return row;
    }
    return NULL;
}

__attribute__((always_inline, returns_nonnull)) static inline void *
pk_table_put_(pk_table_core *table, const void *key, size_t key_size, size_t row_size, bool *added)
{
    void *row = pk_table_find_(table, key, key_size, row_size);
    if (added)
        *added = !row;
    if (row)
        return row;
    uint32_t index = pk_table_add_(table, (uint32_t)pk_hash(key, key_size), row_size);
    return memcpy((char *)table->rows + index * row_size, key, key_size);
}

/* The comparison makes the compiler check the key's type. */
#define PK_TABLE_KEY_(table, key_pointer)                                                          \
    ((void)sizeof((key_pointer) == &(table)->rows->key), (key_pointer)), sizeof(table)->rows->key, \
        sizeof *(table)->rows

/* The row with this key, or NULL. */
#define pk_table_find(table, key_pointer) \
    ((__typeof__((table)->rows))pk_table_find_(&(table)->core, PK_TABLE_KEY_(table, key_pointer)))

/* The row with this key, added zeroed if there was none. `added` is a bool pointer, or NULL. */
#define pk_table_put(table, key_pointer, added)                                                  \
    ((__typeof__((table)->rows))pk_table_put_(&(table)->core, PK_TABLE_KEY_(table, key_pointer), \
                                              (added)))

/* Like pk_table_put, but yields the row's index. */
#define pk_table_intern(table, key_pointer, added)                                \
    __extension__({                                                               \
        __typeof__((table)->rows) row_ = pk_table_put(table, key_pointer, added); \
        (uint32_t)(row_ - (table)->rows);                                         \
    })

/* [2] Frees the index and keeps the rows. Nothing may be found or added afterwards. */
#define pk_table_seal(table) free(PK_TAKE((table)->core.slots))

#define pk_table_clear(table) pk_table_clear_(&(table)->core)

static inline void pk_table_clear_at_exit_(void *table)
{
    pk_table_clear_(table);
}

#define PK_AUTO_TABLE PK_AUTO(pk_table_clear_at_exit_)

#endif
