/* The recipe of each process that has one, in memory that a forked helper shares. */
#ifndef PLUGINS_COMMON_SAMPLER_RECIPES_H
#define PLUGINS_COMMON_SAMPLER_RECIPES_H

#include "base/vector.h"
#include "sampler/captured.h"

#include <profkit/error.h>
#include <stdatomic.h>

/* While a runtime is attached, samples reach it within this time, so that its names are there. */
#define PK_RUNTIME_DELAY_MILLISECONDS 10

/* Each of these may need its own copy of the recipes. */
enum pk_recipe_keeper {
    PK_KEEPER_SAMPLER,
    PK_KEEPER_HEAP,
    PK_KEEPER_CALLS,
    PK_KEEPERS
};

typedef struct pk_recipe_listener {
    /* `recipe` is NULL if there is none any more. */
    void (*changed)(void *self, int32_t pid, const pk_recipe *recipe);
    void *self;
} pk_recipe_listener;

typedef struct pk_recipes {
    atomic_uint attached; /* how many processes have a runtime */
    atomic_uint count;    /* and how many a recipe */
    pk_recipe_listener listeners[PK_KEEPERS];
    bool is_followed; /* the sampler fills in `captured`; otherwise memory is read afterwards */
} pk_recipes;

/* NULL if there is no memory for it. */
pk_recipes *pk_recipes_create(void);
void pk_recipes_destroy(pk_recipes *recipes);

/* `recipe` may be NULL. False if there is no room. */
bool pk_recipes_set(pk_recipes *recipes, int32_t pid, const pk_recipe *recipe);

/* False if the process has none. */
bool pk_recipes_get(const pk_recipes *recipes, int32_t pid, pk_recipe *recipe);

/*
 * Follows the process's recipe from outside, if it has one, and appends the pieces. `recipes` may
 * be NULL, and `thread_pointer` 0 if it is unknown.
 */
void pk_recipes_capture(const pk_recipes *recipes, int32_t pid, int32_t tid,
                        uint64_t thread_pointer, pk_bytes *captured);

/* Found without stopping the thread, and only where it runs on glibc. Otherwise 0. */
uint64_t pk_thread_pointer_of(int32_t tid);

#endif
