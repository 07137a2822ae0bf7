/*
 * What each sample copies. The thread-local variable ruby_current_ec points to the context of the
 * fiber that runs, whose frames are an array at the end of its stack, leaf first.
 */
#ifndef PROFKIT_RUBY_RECIPE_H
#define PROFKIT_RUBY_RECIPE_H

#include "names.h"

struct recipe {
    pk_step thread_locals[PK_THREAD_LOCAL_STEPS];
    bool is_searching; /* for the variable, which a stripped Ruby does not name */
};

/* Leaves `*is_set` false if Ruby has not been loaded yet. */
pk_error *recipe_set(struct recipe *recipe, const struct vm *vm, bool *is_set);

/* While it is searching, a sample has the thread's variables and no frames. */
pk_error *recipe_search(struct recipe *recipe, const struct vm *vm, pk_array pieces);

/* Appends the sample's frames, leaf first. False if they make no sense. */
bool recipe_decode(const struct layout *layout, pk_array pieces, calls *sample);

#endif
