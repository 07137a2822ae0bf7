/*
 * Pruning a call tree that is too large for a browser. The lightest subtrees under a node become
 * one child, [folded], with their weight. What their functions would lose by that is kept in the
 * table "folded", so that every function's self and inclusive figures stay exact.
 */
#ifndef HTML_FOLD_H
#define HTML_FOLD_H

#include "tree.h"

/* Keeps at most `limit` frames beside the [folded] ones, and says how many it took away. */
uint32_t fold_tree(call_tree *tree, const selection *chosen, const track_set *tracks,
                   uint32_t limit, payload *out);

#endif
