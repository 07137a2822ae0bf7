/*
 * Every stack, as one parent-linked tree, with the weights of its nodes.
 *
 * A large tree is far bigger than the caches, so what costs is the lookups. Most are avoided: a new
 * stack adds a chain of nodes one after another, so a first child is found right behind its parent,
 * and a node's first weight is found from the node. Only the rest are hashed.
 */
#ifndef CORE_MODEL_TREE_H
#define CORE_MODEL_TREE_H

#include "base/table.h"

#include <profkit/report.h>

struct later_child {
    pk_node key;
    uint32_t node;
};

struct later_weight {
    uint32_t key[3]; /* stack, thread and event */
    uint32_t index;  /* + 1 */
};

struct tree {
    PK_VECTOR(pk_node) nodes;
    PK_VECTOR(pk_weight) weights;
    pk_indexes first_weights; /* by node: an index + 1, or 0 */
    PK_TABLE(struct later_child) later_children;
    PK_TABLE(struct later_weight) later_weights;
};

uint32_t tree_later_child(struct tree *tree, pk_node wanted);

/* The node of a frame below `parent`, which may be PK_NONE. It is added if need be. */
static inline uint32_t tree_child(struct tree *tree, uint32_t parent, uint32_t frame)
{
    /* Behind PK_NONE is node 0. */
    uint32_t behind = parent + 1;
    if (behind == tree->nodes.count)
        pk_push(&tree->nodes, (pk_node){parent, frame});
    const pk_node *node = &tree->nodes.rows[behind];
    if (node->parent == parent && node->frame == frame)
        return behind;
    return tree_later_child(tree, (pk_node){parent, frame});
}

/* Adds to the row of that stack, thread and event. */
void tree_add_weight(struct tree *tree, pk_weight weight);

/* Releases what only adding needs. Nothing may be added afterwards. */
void tree_seal(struct tree *tree);
void tree_deinit(struct tree *tree);

#endif
