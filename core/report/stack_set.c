#include "report/stack_set.h"

static void list_events(struct profile_stacks *stacks, const struct profile *profile)
{
    pk_append(&stacks->events, profile->events.rows, profile->events.count);
    PK_EACH (event, &profile->derived_events)
        pk_push(&stacks->event_of_derived, event_list_add(&stacks->events, event));
    stacks->set.events = PK_ARRAY_OF(&stacks->events);
    stacks->set.event_of_derived = stacks->event_of_derived.rows;
}

static void count_unnamed(struct profile_stacks *stacks)
{
    const struct stack_set *set = &stacks->set;
    PK_EACH_ROW (pk_weight, row, set->weights) {
        uint32_t leaf = PK_ROW(pk_node, set->nodes, row->stack)->frame;
        if (names_innermost(set->names, leaf)->flags & PK_FUNCTION_UNNAMED)
            stacks->events.rows[stack_set_event(set, row->event)].unnamed += row->samples;
    }
}

/* Leaves out what lies outside the window of time, and gives the events their final indexes. */
static void copy_weights(struct profile_stacks *stacks)
{
    PK_EACH_ROW (pk_weight, row, stacks->set.weights)
        if (row->thread != PK_NONE)
            pk_push(&stacks->weights, *row)->event = stack_set_event(&stacks->set, row->event);
    stacks->set.weights = PK_ARRAY_OF(&stacks->weights);
}

/* The sides of a diff may have weights with different numbers of decimals. Both get the most. */
static void match_scales(struct profile_stacks *stacks, pk_event *event, const pk_event *other)
{
    double factor = event->scale / other->scale + 0.5;
    if (event->side == other->side || event->name != other->name || event->unit != other->unit ||
        !(factor >= 2 && factor * (double)(event->total + 1) < 0x1p64))
        return;
    if (stacks->set.weights.rows != stacks->weights.rows)
        copy_weights(stacks);
    PK_EACH (row, &stacks->weights)
        row->weight *= &stacks->events.rows[row->event] == event ? (uint64_t)factor : 1;
    event->total *= (uint64_t)factor;
    event->scale = other->scale;
}

/* Returns the quotient, and leaves the remainder. */
static uint64_t divide(const struct profile_stacks *stacks, uint32_t event, uint64_t *sum)
{
    uint32_t runs = PK_MAX(stacks->set.runs[stacks->events.rows[event].side], 1);
    uint64_t quotient = *sum / runs;
    *sum %= runs;
    return quotient;
}

/* What a row loses by rounding goes to its stack's next, and what a stack loses to the next stack.
 */
static void divide_by_runs(struct profile_stacks *stacks)
{
    PK_AUTO_TABLE PK_TABLE(struct {
        uint32_t key[2];
        uint64_t rest;
        pk_weight *last;
    }) each = {0};
    PK_AUTO_FREE uint64_t *rests = pk_allocate(stacks->events.count, sizeof *rests);
    PK_EACH (row, &stacks->weights) {
        __auto_type stack = pk_table_put(&each, (&(uint32_t[2]){row->stack, row->event}), NULL);
        stack->rest += (stack->last = row)->weight;
        row->weight = divide(stacks, row->event, &stack->rest);
    }
    PK_EACH (stack, &each) {
        rests[stack->last->event] += stack->rest;
        stack->last->weight += divide(stacks, stack->last->event, &rests[stack->last->event]);
    }
    PK_EACH (event, &stacks->events)
        event->total /= PK_MAX(stacks->set.runs[event->side], 1);
}

void profile_stacks_init(struct profile_stacks *stacks, const struct profile *profile,
                         const struct selection *selection, const struct names *names)
{
    *stacks = (struct profile_stacks){.set = {
                                          .names = names,
                                          .threads = PK_ARRAY_OF(&profile->threads),
                                          .nodes = PK_ARRAY_OF(&profile->tree.nodes),
                                          .weights = PK_ARRAY_OF(&profile->tree.weights),
                                          .branches = PK_ARRAY_OF(&profile->branches),
                                          .ranges = PK_ARRAY_OF(&profile->ranges),
                                      }};
    struct stack_set *set = &stacks->set;
    PK_EACH (source, &profile->sources)
        set->runs[source->side] += source->left_out ? 0 : source->runs;
    set->per_run = set->runs[PK_SIDE_BEFORE] != set->runs[PK_SIDE_AFTER];
    list_events(stacks, profile);
    count_unnamed(stacks);
    if (profile->derived_events.count || selection_has_window(selection) || set->per_run)
        copy_weights(stacks);
    if (set->runs[PK_SIDE_BEFORE])
        PK_EACH (event, &stacks->events)
            PK_EACH (other, &stacks->events)
                match_scales(stacks, event, other);
    if (set->per_run)
        divide_by_runs(stacks);
}

void profile_stacks_deinit(struct profile_stacks *stacks)
{
    pk_vector_clear(&stacks->events);
    pk_vector_clear(&stacks->event_of_derived);
    pk_vector_clear(&stacks->weights);
}

bool stack_set_follow(const struct stack_set *set, uint32_t *thread, uint32_t *stack,
                      bool *is_changed)
{
    if (!set->origin)
        return true;
    if (!stack_set_follow(set->origin, thread, stack, is_changed))
        return false;
    struct rewritten_stack result = set->stack_of_origin[*stack];
    *thread = set->thread_of_origin[*thread];
    *stack = result.stack;
    *is_changed |= result.is_changed;
    return result.stack != PK_NONE;
}
