/* Counting taken branches, and the ranges of code that ran between them. */
#ifndef CORE_MODEL_EDGES_H
#define CORE_MODEL_EDGES_H

#include "model/stacks.h"

void edges_add_record(struct stacks *stacks, const struct whereabouts *where, uint32_t thread,
                      const pk_edge_record *record);

/* Each branch of a sample counts once, and so does the range between each two neighbours. */
void edges_add_sample(struct stacks *stacks, const struct whereabouts *where, uint32_t thread,
                      const pk_raw_sample_record *sample);

#endif
