/* The recipe of each process that has one, in memory that a forked helper shares. */
#ifndef PLUGINS_COMMON_SAMPLER_RECIPES_H
#define PLUGINS_COMMON_SAMPLER_RECIPES_H

#include "base/vector.h"
#include "sampler/captured.h"

#include <profkit/error.h>
#include <stdatomic.h>

/* While a runtime is attached, samples reach it within this time, so that its names are there. */
#define PK_RUNTIME_DELAY_MILLISECONDS 10

typedef struct pk_recipes {
    atomic_uint attached; /* how many processes have a runtime */
    atomic_uint count;    /* and how many a recipe */

    /* A sampler that needs its own copy sets these. `recipe` is NULL if there is none any more. */
    void (*changed)(void *sampler, int32_t pid, const pk_recipe *recipe);
    void *sampler;
    bool is_followed; /* the sampler fills in `captured`; otherwise memory is read afterwards */
} pk_recipes;

/* NULL if there is no memory for it. */
pk_recipes *pk_recipes_create(void);
void pk_recipes_destroy(pk_recipes *recipes);

/* `recipe` may be NULL. False if there is no room. */
bool pk_recipes_set(pk_recipes *recipes, int32_t pid, const pk_recipe *recipe);

/*
 * Follows the process's recipe from outside, if it has one, and appends the pieces. `recipes` may
 * be NULL, and `thread_pointer` 0 if it is unknown.
 */
void pk_recipes_capture(const pk_recipes *recipes, int32_t pid, int32_t tid,
                        uint64_t thread_pointer, pk_bytes *captured);

/* Found without stopping the thread, and only where it runs on glibc. Otherwise 0. */
uint64_t pk_thread_pointer_of(int32_t tid);

#endif
