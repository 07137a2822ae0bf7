#include "model/tree.h"

uint32_t tree_later_child(struct tree *tree, pk_node wanted)
{
    bool added;
    struct later_child *child = pk_table_put(&tree->later_children, &wanted, &added);
    if (added) {
        child->node = tree->nodes.count;
        pk_push(&tree->nodes, wanted);
    }
    return child->node;
}

void tree_add_weight(struct tree *tree, pk_weight weight)
{
    pk_fill(&tree->first_weights, tree->nodes.count);
    uint32_t *index = &tree->first_weights.rows[weight.stack];
    pk_weight *row = *index ? &tree->weights.rows[*index - 1] : NULL;
    if (row && (row->thread != weight.thread || row->event != weight.event)) {
        uint32_t key[3] = {weight.stack, weight.thread, weight.event};
        index = &pk_table_put(&tree->later_weights, &key, NULL)->index;
        row = *index ? &tree->weights.rows[*index - 1] : NULL;
    }
    if (row) {
        row->samples += weight.samples;
        row->weight += weight.weight;
    } else {
        pk_push(&tree->weights, weight);
        *index = tree->weights.count;
    }
}

void tree_seal(struct tree *tree)
{
    pk_vector_clear(&tree->first_weights);
    pk_table_clear(&tree->later_children);
    pk_table_clear(&tree->later_weights);
}

void tree_deinit(struct tree *tree)
{
    tree_seal(tree);
    pk_vector_clear(&tree->nodes);
    pk_vector_clear(&tree->weights);
}
