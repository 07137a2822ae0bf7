#include "unit.h"

#include "model/tree.h"

enum {
    STACKS = 20000,
    DEEPEST = 12,
    FRAMES = 3,
    THREADS = 4
};

/* Leaf first. Few frames, so that stacks share much and often repeat. */
struct stack {
    uint32_t frames[DEEPEST];
    uint32_t depth;
};

static struct stack random_stack(unsigned short *seed)
{
    struct stack stack = {.depth = 1 + (uint32_t)nrand48(seed) % DEEPEST};
    for (uint32_t i = 0; i < stack.depth; i++)
        stack.frames[i] = (uint32_t)nrand48(seed) % FRAMES;
    return stack;
}

static void assert_leads_through(const struct tree *tree, uint32_t node, const struct stack *stack)
{
    for (uint32_t i = 0; i < stack->depth; i++, node = tree->nodes.rows[node].parent) {
        assert_true(node < tree->nodes.count);
        assert_int_equal(tree->nodes.rows[node].frame, stack->frames[i]);
    }
    assert_int_equal(node, PK_NONE);
}

static void assert_no_node_repeats(const struct tree *tree)
{
    bool(*seen)[FRAMES] = pk_allocate(tree->nodes.count + 1, sizeof *seen);
    PK_EACH (node, &tree->nodes) {
        assert_false(seen[node->parent + 1][node->frame]);
        seen[node->parent + 1][node->frame] = true;
    }
    free(seen);
}

TEST(equal_stacks_share_their_nodes_while_the_tree_grows)
{
    struct tree tree = {0};
    static uint32_t leaves[STACKS];
    for (int pass = 0; pass < 2; pass++) {
        unsigned short seed[3] = {1, 2, 3};
        for (int i = 0; i < STACKS; i++) {
            struct stack stack = random_stack(seed);
            uint32_t leaf = tree_add_stack(&tree, stack.frames, stack.depth);
            assert_leads_through(&tree, leaf, &stack);
            assert_true(pass == 0 || leaf == leaves[i]);
            leaves[i] = leaf;
        }
    }
    assert_no_node_repeats(&tree);
    tree_deinit(&tree);
}

/* As a thread does: each stack keeps the steps that it shares with the one before. */
static void queue(struct tree *tree, struct tree_path *last, const struct stack *stack)
{
    uint32_t shared = 0;
    while (shared < PK_MIN(last->count, stack->depth) &&
           last->steps[shared].frame == stack->frames[stack->depth - 1 - shared])
        shared++;
    for (uint32_t i = shared; i < stack->depth; i++)
        last->steps[i].frame = stack->frames[stack->depth - 1 - i];
    last->first = shared;
    last->count = stack->depth;
    tree_queue(tree, *last);
}

TEST(queued_stacks_give_one_weight_for_each_stack_and_thread)
{
    struct tree tree = {0};
    struct tree_step steps[THREADS][DEEPEST] = {0};
    struct tree_path paths[THREADS];
    for (uint32_t i = 0; i < THREADS; i++)
        paths[i] = (struct tree_path){steps[i], .weight = {.thread = i, .samples = 1, .weight = 7}};
    unsigned short seed[3] = {4, 5, 6}, same_seed[3] = {4, 5, 6};
    for (int i = 0; i < STACKS; i++) {
        struct stack stack = random_stack(seed);
        queue(&tree, &paths[i % THREADS], &stack);
    }
    tree_flush_weights(&tree);
    assert_no_node_repeats(&tree);

    uint32_t node_count = tree.nodes.count;
    uint64_t(*expected)[THREADS] = pk_allocate(node_count, sizeof *expected);
    for (int i = 0; i < STACKS; i++) {
        struct stack stack = random_stack(same_seed);
        uint32_t leaf = tree_add_stack(&tree, stack.frames, stack.depth);
        assert_true(leaf < node_count);
        expected[leaf][i % THREADS]++;
    }
    tree_seal(&tree);
    uint64_t samples = 0;
    PK_EACH (weight, &tree.weights) {
        assert_int_equal(weight->samples, expected[weight->stack][weight->thread]);
        assert_int_equal(weight->weight, 7 * weight->samples);
        samples += weight->samples;
    }
    assert_int_equal(samples, STACKS);
    free(expected);
    tree_deinit(&tree);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_stacks_share_their_nodes_while_the_tree_grows),
        cmocka_unit_test(queued_stacks_give_one_weight_for_each_stack_and_thread),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
