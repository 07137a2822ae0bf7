/* A call tree of hiperf's JSON. Its root has the symbol -1. A zeroed one is empty. */
#ifndef HIPERF_JSON_TREE_H
#define HIPERF_JSON_TREE_H

#include "base/table.h"

struct tree_node {
    struct {
        uint32_t parent;
        uint32_t symbol;
    } key;
    uint32_t first_child; /* 0 for none, as is the next */
    uint32_t next_sibling;
    uint64_t self; /* of the paths that end here */
    uint64_t total;
};

typedef PK_TABLE(struct tree_node) call_tree;

/* Adds a path from the first symbol to the last, or the other way. */
void tree_add(call_tree *tree, const pk_indexes *symbols, bool backwards, uint64_t weight);

/* It must have a path. */
void tree_write(const call_tree *tree, FILE *stream);

#endif
