#include "model/tree.h"

enum {
    FIRST_SLOT_COUNT = 1024
};

static uint32_t slot_hash(const struct tree_step *step)
{
    return (uint32_t)(step->path_hash >> 32);
}

static pk_slot *slot_at(const struct tree *tree, uint32_t hash)
{
    return &tree->slots.rows[hash & (tree->slots.count - 1)];
}

static void place(struct tree *tree, pk_slot slot)
{
    uint32_t at = slot.hash;
    while (slot_at(tree, at)->row)
        at++;
    *slot_at(tree, at) = slot;
}

static void double_slots(struct tree *tree)
{
    __auto_type old = tree->slots;
    tree->slots = (__typeof__(old)){0};
    pk_fill(&tree->slots, PK_MAX(2 * (size_t)old.count, FIRST_SLOT_COUNT));
    PK_EACH (slot, &old)
        if (slot->row)
            place(tree, *slot);
    free(old.rows);
}

static bool is_node(const struct tree *tree, uint32_t index, pk_node wanted)
{
    return tree->nodes.rows[index].parent == wanted.parent &&
           tree->nodes.rows[index].frame == wanted.frame;
}

static uint32_t child_of(struct tree *tree, uint32_t parent, const struct tree_step *step)
{
    pk_node wanted = {parent, step->frame};
    uint32_t behind = parent + 1; /* behind PK_NONE is node 0 */
    if (behind == tree->nodes.count)
        pk_push(&tree->nodes, wanted);
    if (is_node(tree, behind, wanted))
        return behind;

    uint32_t hash = slot_hash(step);
    pk_slot *slot = slot_at(tree, hash);
    for (uint32_t at = hash; slot->row; slot = slot_at(tree, ++at))
        if (slot->hash == hash && is_node(tree, slot->row - 1, wanted))
            return slot->row - 1;
    pk_push(&tree->nodes, wanted);
    *slot = (pk_slot){hash, tree->nodes.count};
    tree->used_slots++;
    return tree->nodes.count - 1;
}

void tree_queue(struct tree *tree, struct tree_path path)
{
    if (tree->path_count == TREE_PENDING_PATHS)
        tree_flush(tree);
    /* A stack takes at most one slot. */
    if (tree->used_slots + tree->path_count >= tree->slots.count / 2)
        double_slots(tree);
    struct tree_step *steps = path.steps;
    uint64_t hash = path.first ? steps[path.first - 1].path_hash : 0;
    for (uint32_t i = path.first; i < path.count; i++) {
        hash = (hash + (hash >> 32) + steps[i].frame + 1) * PK_HASH_FACTOR;
        steps[i].path_hash = hash;
        __builtin_prefetch(slot_at(tree, slot_hash(&steps[i])));
        pk_push(&tree->new_steps, (struct tree_step){steps[i].frame, PK_NONE, hash});
    }
    tree->paths[tree->path_count++] = path;
}

uint32_t tree_flush(struct tree *tree)
{
    const struct tree_step *next = tree->new_steps.rows;
    uint32_t node = PK_NONE;
    for (uint32_t i = 0; i < tree->path_count; i++) {
        struct tree_path *path = &tree->paths[i];
        node = path->first ? path->steps[path->first - 1].node : PK_NONE;
        for (uint32_t at = path->first; at < path->count; at++)
            node = path->steps[at].node = child_of(tree, node, next++);
        path->weight.stack = node;
        if (path->weight.samples)
            tree_add_weight(tree, path->weight);
    }
    tree->path_count = tree->new_steps.count = 0;
    return node;
}

uint32_t tree_add_stack(struct tree *tree, const uint32_t *frames, uint32_t count)
{
    PK_AUTO_FREE struct tree_step *steps = pk_reallocate(NULL, count, sizeof *steps);
    for (uint32_t i = 0; i < count; i++)
        steps[i].frame = frames[count - 1 - i];
    tree_queue(tree, (struct tree_path){.steps = steps, .count = count});
    return tree_flush(tree);
}

static void add_now(struct tree *tree, pk_weight weight)
{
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

static void add_pending(struct tree *tree)
{
    pk_fill(&tree->first_weights, tree->nodes.count);
    for (uint32_t i = 0; i < tree->pending_count && tree->weights.count; i++) {
        uint32_t index = tree->first_weights.rows[tree->pending[i].stack];
        __builtin_prefetch(&tree->weights.rows[index - (index > 0)]);
    }
    for (uint32_t i = 0; i < tree->pending_count; i++)
        add_now(tree, tree->pending[i]);
    tree->pending_count = 0;
}

void tree_add_weight(struct tree *tree, pk_weight weight)
{
    tree->pending[tree->pending_count++] = weight;
    if (tree->pending_count == TREE_PENDING_WEIGHTS)
        add_pending(tree);
}

void tree_flush_weights(struct tree *tree)
{
    tree_flush(tree);
    if (tree->pending_count)
        add_pending(tree);
}

void tree_seal(struct tree *tree)
{
    tree_flush_weights(tree);
    pk_vector_clear(&tree->new_steps);
    pk_vector_clear(&tree->slots);
    pk_vector_clear(&tree->first_weights);
    pk_table_clear(&tree->later_weights);
}

void tree_deinit(struct tree *tree)
{
    tree_seal(tree);
    pk_vector_clear(&tree->nodes);
    pk_vector_clear(&tree->weights);
}

void tree_hand_over(struct tree *tree, struct tree *old, bool keeps_nodes)
{
    tree_deinit(old);
    *old = *tree;
    *tree = (struct tree){0};
    if (keeps_nodes) {
        *tree = (struct tree){old->nodes, .slots = old->slots, .used_slots = old->used_slots};
        old->nodes.rows = NULL;
        old->slots.rows = NULL;
    }
}
