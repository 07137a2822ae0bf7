#include "join.h"

/* At this many frames, about 50 MiB, the history starts afresh. */
#define HISTORY_LIMIT (1 << 20)

static struct frame_id frame_id_at(const struct stack *stack, uint32_t index)
{
    return (struct frame_id){stack->addresses[index], stack->stack_pointers[index]};
}

/* The frames up to the last whose stack pointer is known. */
static uint32_t count_with_sp(const struct stack *stack)
{
    uint32_t count = stack->count;
    while (count && !stack->stack_pointers[count - 1])
        count--;
    return count;
}

void join_learn(join_history *history, const pk_record *thread, const struct stack *stack,
                bool is_whole)
{
    if (history->count + stack->count > HISTORY_LIMIT)
        pk_table_clear(history);
    uint32_t count = count_with_sp(stack);
    bool knows_start = is_whole && count == stack->count;
    /* The innermost frame is left out: it is at another address in nearly every sample. */
    for (uint32_t i = 1; i + !knows_start < count; i++) {
        struct thread_frame_id key = {frame_id_at(stack, i), thread->pid, thread->tid};
        pk_table_put(history, &key, NULL)->caller =
            i + 1 < count ? frame_id_at(stack, i + 1) : (struct frame_id){0};
    }
}

/*
 * Follows the remembered callers of frame `count` - 1. Returns the depth of the whole stack, or 0.
 */
static uint32_t follow_callers(const join_history *history, const pk_record *thread,
                               const struct stack *stack, uint32_t count, uint64_t *addresses)
{
    struct thread_frame_id key = {frame_id_at(stack, count - 1), thread->pid, thread->tid};
    for (;; count++) {
        __typeof__(history->rows) row = pk_table_find(history, &key);
        if (row && !row->caller.address)
            return count;
        if (!row || count == stack->capacity)
            return 0;
        key.frame = row->caller;
        if (addresses)
            addresses[count] = key.frame.address;
    }
}

bool join_complete(const join_history *history, const pk_record *thread, struct stack *stack)
{
    uint32_t count = count_with_sp(stack);
    if (!count || !follow_callers(history, thread, stack, count, NULL))
        return false;
    stack->count = follow_callers(history, thread, stack, count, stack->addresses);
    return true;
}
