/*
 * The call tree that the page draws: the report's stacks by function instead of by address, with
 * inlined functions as frames.
 */
#ifndef HTML_TREE_H
#define HTML_TREE_H

#include "labels.h"
#include "tracks.h"

#define TREE_ROOT 0

typedef struct tree_key {
    uint32_t parent; /* comes before its children; PK_NONE for the root */
    uint32_t label;
} tree_key;

typedef struct call_tree {
    PK_TABLE(struct { tree_key key; }) nodes;
    uint32_t *leaves; /* for each of the report's weights; PK_NONE if it is not shown */
} call_tree;

void tree_init(call_tree *tree, const selection *chosen, label_set *labels);
void tree_deinit(call_tree *tree);

/* The child with this label, which is added if there is none. */
uint32_t tree_child(call_tree *tree, uint32_t parent, uint32_t label);

/*
 * Adds the tables "nodes", in preorder, and "stacks", which holds their weights. Yields the row of
 * "nodes" for each of the report's stacks that has a shown weight. The caller frees the result.
 */
uint32_t *tree_export(const call_tree *tree, const pk_report *report, const track_set *tracks,
                      payload *out);

/* Adds a tree of some other use as it is: each node's "label", and how far "back" its parent is. */
void tree_export_plain(const call_tree *tree, const char *table, payload *out);

/* Which of the report's nodes are in a shown stack. The caller frees the result. */
bool *tree_find_used_nodes(const selection *chosen);

#endif
