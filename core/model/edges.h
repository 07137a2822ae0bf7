/* Counting taken branches, and the ranges of code that ran between them. */
#ifndef CORE_MODEL_EDGES_H
#define CORE_MODEL_EDGES_H

#include "model/stacks.h"

void edges_add(edge_table *table, struct edge_key key, uint64_t count, uint64_t mispredicted);

/* The edges get the thread, event and stack of their `owner`. */
void edges_add_record(struct stacks *stacks, const struct maps *maps, const pk_weight *owner,
                      const pk_edge_record *record);

/* Each branch of a sample counts once, and so does the range between each two neighbours. */
void edges_add_sample(struct stacks *stacks, const struct maps *maps, const pk_weight *owner,
                      pk_array branches);

#endif
