/*
 * Every stack, as one parent-linked tree, with the weights of its nodes.
 *
 * A large tree is far bigger than the caches, so what costs is waiting for memory. A node is hashed
 * by its whole path, which is known before its parent is, so all the nodes of a stack are fetched
 * at once. A new stack adds a chain of nodes one after another, and only its first is hashed: the
 * others are found right behind their parents.
 */
#ifndef CORE_MODEL_TREE_H
#define CORE_MODEL_TREE_H

#include "base/table.h"

#include <profkit/report.h>

/* One frame of a stack. */
struct tree_step {
    uint32_t frame;
    uint32_t node;
    uint64_t path_hash;
};

#define TREE_ROOT ((struct tree_step){.node = PK_NONE})

struct later_weight {
    uint32_t key[3]; /* stack, thread and event */
    uint32_t index;  /* + 1 */
};

enum {
    TREE_PENDING_WEIGHTS = 64
};

struct tree {
    PK_VECTOR(pk_node) nodes;
    PK_VECTOR(pk_weight) weights; /* whole only once it is sealed */
    PK_VECTOR(pk_slot) slots;     /* nodes by their paths; a power of two */
    uint32_t used_slots;
    pk_indexes first_weights; /* by node: an index + 1, or 0 */
    PK_TABLE(struct later_weight) later_weights;
    pk_weight pending[TREE_PENDING_WEIGHTS]; /* added together, so that their fetches overlap */
    uint32_t pending_count;
};

/* Given their frames, completes steps that lead down from `above`. Nodes are added if need be. */
void tree_descend(struct tree *tree, struct tree_step above, struct tree_step *steps,
                  uint32_t count);

/* Adds to the row of that stack, thread and event. */
void tree_add_weight(struct tree *tree, pk_weight weight);

/* Releases what only adding needs. Nothing may be added afterwards. */
void tree_seal(struct tree *tree);
void tree_deinit(struct tree *tree);

#endif
