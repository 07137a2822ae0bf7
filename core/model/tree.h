/*
 * Every stack, as one parent-linked tree, with the weights of its nodes.
 *
 * A large tree is far bigger than the caches, so what costs is waiting for memory. A node is hashed
 * by its whole path, which is known before its parent is, so all the nodes of a stack are fetched
 * at once, and a few stacks can wait while theirs arrive. A new stack adds a chain of nodes one
 * after another, and only its first is hashed: the others are found right behind their parents.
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

/* A stack to be placed. The steps before `first` are those of an earlier one. */
struct tree_path {
    struct tree_step *steps; /* outermost first */
    uint32_t first;
    uint32_t count;
    pk_weight weight; /* for the leaf; none if it has no samples */
};

struct later_weight {
    uint32_t key[3]; /* stack, thread and event */
    uint32_t index;  /* + 1 */
};

enum {
    TREE_PENDING_PATHS = 16,
    TREE_PENDING_WEIGHTS = 64
};

struct tree {
    PK_VECTOR(pk_node) nodes;
    PK_VECTOR(pk_weight) weights; /* see tree_flush_weights() */
    PK_VECTOR(pk_slot) slots;     /* nodes by their paths; a power of two */
    uint32_t used_slots;
    pk_indexes first_weights; /* by node: an index + 1, or 0 */
    PK_TABLE(struct later_weight) later_weights;
    pk_weight pending[TREE_PENDING_WEIGHTS]; /* added together, so that their fetches overlap */
    uint32_t pending_count;
    struct tree_path paths[TREE_PENDING_PATHS];
    uint32_t path_count;
    PK_VECTOR(struct tree_step) new_steps; /* copies, since the next stack overwrites its own */
};

/*
 * Queues a stack, given the frames of its new steps. The steps may be rewritten for the next stack
 * at once, but must not move or be freed until the tree is flushed.
 */
void tree_queue(struct tree *tree, struct tree_path path);

/* Places the queued stacks, and yields the leaf of the last; PK_NONE if there was none. */
uint32_t tree_flush(struct tree *tree);

/* Places a stack at once, given its frames from the leaf outwards, and yields its leaf. */
uint32_t tree_add_stack(struct tree *tree, const uint32_t *frames, uint32_t count);

/* Adds to the row of that stack, thread and event. */
void tree_add_weight(struct tree *tree, pk_weight weight);

/* Makes `nodes` and `weights` whole. */
void tree_flush_weights(struct tree *tree);

/* Does that, and releases what only adding needs. Nothing may be added afterwards. */
void tree_seal(struct tree *tree);
void tree_deinit(struct tree *tree);

/* Starts a flushed tree anew. `old` is emptied, and then owns what this one has given up. */
void tree_hand_over(struct tree *tree, struct tree *old, bool keeps_nodes);

#endif
