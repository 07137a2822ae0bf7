#include "tree.h"

#include <inttypes.h>

static uint32_t child_of(call_tree *tree, uint32_t parent, uint32_t symbol)
{
    bool added;
    struct tree_node wanted = {.key = {parent, symbol}};
    uint32_t child = pk_table_intern(tree, &wanted.key, &added);
    if (added && parent != PK_NONE) {
        tree->rows[child].next_sibling = tree->rows[parent].first_child;
        tree->rows[parent].first_child = child;
    }
    return child;
}

void tree_add(call_tree *tree, const pk_indexes *symbols, bool backwards, uint64_t weight)
{
    uint32_t node = child_of(tree, PK_NONE, PK_NONE);
    tree->rows[node].total += weight;
    for (uint32_t i = 0; i < symbols->count; i++) {
        node = child_of(tree, node, symbols->rows[backwards ? symbols->count - 1 - i : i]);
        tree->rows[node].total += weight;
    }
    tree->rows[node].self += weight;
}

/* Without recursion, since a stack can be a hundred thousand frames deep. */
void tree_write(const call_tree *tree, FILE *stream)
{
    for (const struct tree_node *node = tree->rows;;) {
        fprintf(stream,
                "{\"selfEvents\":%" PRIu64 ",\"subEvents\":%" PRIu64
                ",\"symbol\":%d,\"callStack\":[",
                node->self, node->total, (int32_t)node->key.symbol);
        if (node->first_child) {
            node = &tree->rows[node->first_child];
            continue;
        }
        for (fputs("]}", stream); !node->next_sibling; fputs("]}", stream)) {
            if (node == tree->rows)
                return;
            node = &tree->rows[node->key.parent];
        }
        putc(',', stream);
        node = &tree->rows[node->next_sibling];
    }
}
