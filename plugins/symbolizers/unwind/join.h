/*
 * Completes a cut-off stack from the thread's earlier ones. A frame with the same address at the
 * same stack pointer is taken for the same frame. That is a guess: the thread may have returned,
 * and come to the same place through other callers.
 */
#ifndef UNWIND_JOIN_H
#define UNWIND_JOIN_H

#include "base/table.h"
#include "stack.h"

#include <profkit/record.h>

struct frame_id {
    uint64_t address; /* 0 stands for the start of the thread */
    uint64_t sp;
};

struct thread_frame_id {
    struct frame_id frame;
    int32_t pid;
    int32_t tid;
};

/* The latest caller of each frame. A zeroed one is empty; release it with pk_table_clear(). */
typedef PK_TABLE(struct {
    struct thread_frame_id key;
    struct frame_id caller;
}) join_history;

void join_learn(join_history *history, const pk_record *thread, const struct stack *stack,
                bool is_whole);

/* Extends the stack to the start of its thread, or returns false and leaves it as it is. */
bool join_complete(const join_history *history, const pk_record *thread, struct stack *stack);

#endif
