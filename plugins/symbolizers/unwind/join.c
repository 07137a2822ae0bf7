#include "join.h"

/* At this many frames, about 50 MiB, the history starts afresh. */
#define HISTORY_LIMIT (1 << 20)

static struct stack_place place_of(const struct stack *stack, uint32_t index)
{
    return (struct stack_place){stack->addresses[index], stack->levels[index]};
}

/* The frames up to the last whose stack pointer is known. */
static uint32_t placed_count(const struct stack *stack)
{
    uint32_t count = stack->count;
    while (count && !stack->levels[count - 1])
        count--;
    return count;
}

void join_learn(join_history *history, const pk_record *thread, const struct stack *stack,
                bool is_whole)
{
    if (history->count + stack->count > HISTORY_LIMIT)
        pk_table_clear(history);
    uint32_t count = placed_count(stack);
    bool knows_start = is_whole && count == stack->count;
    /* The innermost frame is left out: it is at another address in nearly every sample. */
    for (uint32_t i = 1; i + !knows_start < count; i++) {
        struct thread_place key = {place_of(stack, i), thread->pid, thread->tid};
        pk_table_put(history, &key, NULL)->caller =
            i + 1 < count ? place_of(stack, i + 1) : (struct stack_place){0};
    }
}

/* Follows the callers of frame `count` - 1. Returns how many frames that makes, or 0. */
static uint32_t follow_callers(const join_history *history, const pk_record *thread,
                               const struct stack *stack, uint32_t count, uint64_t *addresses)
{
    struct thread_place key = {place_of(stack, count - 1), thread->pid, thread->tid};
    for (;; count++) {
        __typeof__(history->rows) row = pk_table_find(history, &key);
        if (row && !row->caller.address)
            return count;
        if (!row || count == stack->capacity)
            return 0;
        key.place = row->caller;
        if (addresses)
            addresses[count] = key.place.address;
    }
}

bool join_complete(const join_history *history, const pk_record *thread, struct stack *stack)
{
    uint32_t count = placed_count(stack);
    if (!count || !follow_callers(history, thread, stack, count, NULL))
        return false;
    stack->count = follow_callers(history, thread, stack, count, stack->addresses);
    return true;
}
