#include "fold.h"

#include "totals.h"

/* Each node's inclusive share, summed over events. No child has more than its parent. */
static double *find_shares(const call_tree *tree, const selection *chosen)
{
    double *shares = pk_allocate(tree->nodes.count, sizeof *shares);
    for (uint32_t i = 0; i < chosen->report->weights.count; i++) {
        const pk_weight *weight = PK_ROW(pk_weight, chosen->report->weights, i);
        if (tree->leaves[i] != PK_NONE)
            shares[tree->leaves[i]] += selection_share(chosen, weight->event, weight->weight);
    }
    for (uint32_t node = tree->nodes.count - 1; node > TREE_ROOT; node--)
        shares[tree->nodes.rows[node].key.parent] += shares[node];
    return shares;
}

/*
 * Makes the pruned tree. Yields, for each node of the whole one, its node there; for one that is
 * gone, the [folded] node that stands for it.
 */
static uint32_t *copy_heavy_nodes(const call_tree *whole, const double *shares, double cutoff,
                                  call_tree *pruned)
{
    uint32_t *copies = pk_allocate(whole->nodes.count, sizeof *copies);
    tree_child(pruned, PK_NONE, label_make(FUNCTION_ROOT, false));
    for (uint32_t node = TREE_ROOT + 1; node < whole->nodes.count; node++) {
        tree_key key = whole->nodes.rows[node].key;
        if (shares[node] > cutoff)
            copies[node] = tree_child(pruned, copies[key.parent], key.label);
        else if (shares[key.parent] > cutoff || key.parent == TREE_ROOT)
            copies[node] =
                tree_child(pruned, copies[key.parent], label_make(FUNCTION_FOLDED, false));
        else
            copies[node] = copies[key.parent];
    }
    return copies;
}

/* Tallies one stack for the functions that are only in the part of it that is gone. */
static void add_lost_frames(totals *lost, const call_tree *whole, uint32_t leaf,
                            const call_tree *pruned, uint32_t stand_in)
{
    for (uint32_t node = stand_in; node != TREE_ROOT; node = pruned->nodes.rows[node].key.parent)
        totals_exempt(lost, label_function(pruned->nodes.rows[node].key.label));
    for (uint32_t node = leaf; node != TREE_ROOT; node = whole->nodes.rows[node].key.parent)
        totals_add(lost, label_function(whole->nodes.rows[node].key.label), node == leaf);
}

static uint32_t prune(call_tree *tree, const selection *chosen, const track_set *tracks,
                      uint32_t limit, totals *lost)
{
    PK_AUTO_FREE double *shares = find_shares(tree, chosen);
    uint32_t frames = tree->nodes.count - 1;
    double cutoff = selection_cutoff(shares + 1, frames, limit);
    call_tree pruned = {.leaves = PK_TAKE(tree->leaves)};
    PK_AUTO_FREE uint32_t *copies = copy_heavy_nodes(tree, shares, cutoff, &pruned);

    for (uint32_t i = 0; i < chosen->report->weights.count; i++) {
        uint32_t leaf = pruned.leaves[i];
        if (leaf == PK_NONE)
            continue;
        pruned.leaves[i] = copies[leaf];
        if (shares[leaf] <= cutoff) {
            const pk_weight *weight = PK_ROW(pk_weight, chosen->report->weights, i);
            totals_begin(lost, weight, tracks->by_thread[weight->thread]);
            add_lost_frames(lost, tree, leaf, &pruned, copies[leaf]);
        }
    }
    tree_deinit(tree);
    *tree = pruned;

    uint32_t gone = 0;
    for (uint32_t node = TREE_ROOT + 1; node <= frames; node++)
        gone += shares[node] <= cutoff;
    return gone;
}

uint32_t fold_tree(call_tree *tree, const selection *chosen, const track_set *tracks,
                   uint32_t limit, payload *out)
{
    PK_AUTO(totals_clear) totals lost = {0};
    uint32_t frames = tree->nodes.count - 1;
    uint32_t gone = frames > limit ? prune(tree, chosen, tracks, limit, &lost) : 0;
    cJSON_AddNumberToObject(out->document, "frames", frames);
    cJSON_AddNumberToObject(out->document, "foldedFrames", gone);
    totals_export(PK_ARRAY_OF(&lost.rows), "folded", out);
    return gone;
}
