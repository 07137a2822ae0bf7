/*
 * Follows a runtime's recipe through a thread's memory, one step for each call. It is compiled into
 * BPF too, so it has no loops and calls only the function that it declares.
 */
#ifndef PLUGINS_COMMON_SAMPLER_FOLLOW_H
#define PLUGINS_COMMON_SAMPLER_FOLLOW_H

#include "sampler/captured.h"

/* The includer defines it. */
static bool pk_read_word(void *context, __u64 address, __u64 *word);

enum {
    FOUND_SLOTS = 32, /* a power of two, so that a mask bounds an index */
    MOST_CALLS = PK_NODE_LIMIT * (PK_RECIPE_LIMIT + 4),
    /* On arm64 a pthread_t lies this close below the thread pointer, and on x86-64 at it. */
    THREAD_RECORD_SIZE = 4096
};

/* Begin with zeros and a thread pointer. */
struct follower {
    __u64 thread_pointer;
    __u64 found[FOUND_SLOTS]; /* by step */
    __u32 next;               /* step */
    __u32 loop;               /* the list's or array's step + 1 */
    __u32 nodes;
    __u32 searched; /* nodes, by the search that is under way */
    __u32 ending;   /* enum pk_capture_ending, once it has ended */
};

PK_INLINE __u64 word_or_zero(void *context, __u64 base, __s64 offset)
{
    __u64 word = 0;
    return base && pk_read_word(context, base + offset, &word) ? word : 0;
}

/* Looks at one node. False if the search goes on. */
PK_INLINE bool find_thread(struct follower *self, void *context, const pk_step *step, __u64 *found)
{
    __u64 known = self->found[step->other % FOUND_SLOTS];
    if (!self->searched++)
        *found = step->other && known ? known : self->found[step->from % FOUND_SLOTS];
    __u64 thread = word_or_zero(context, *found, step->key);
    if (*found && (!thread || self->thread_pointer - thread >= THREAD_RECORD_SIZE)) {
        *found = self->searched < PK_NODE_LIMIT ? word_or_zero(context, *found, step->offset) : 0;
        return false;
    }
    self->searched = 0;
    return true;
}

PK_INLINE void next_node(struct follower *self, void *context, const pk_step *step, __u64 *found)
{
    __u64 node = self->found[step->from % FOUND_SLOTS];
    if (self->nodes && step->kind == PK_STEP_ARRAY)
        node = *found + step->offset;
    else if (self->nodes && !pk_read_word(context, *found + step->offset, &node))
        self->ending = PK_CAPTURE_BROKEN;
    if (step->kind == PK_STEP_ARRAY && node >= self->found[step->other % FOUND_SLOTS])
        node = 0;
    if (!self->ending && (!node || self->nodes++ == PK_NODE_LIMIT))
        self->ending = node ? PK_CAPTURE_CUT : PK_CAPTURE_WHOLE;
    self->loop = self->next + 1;
    *found = node;
}

/* Says what to copy next, which may be nothing. The last piece is one of PK_LAST_PIECE. */
PK_INLINE pk_piece_header pk_follow(struct follower *self, void *context, const pk_recipe *recipe,
                                    __u64 *start)
{
    if (self->next >= recipe->count && self->loop)
        self->next = self->loop - 1;
    __u64 index = self->next;
    if (index >= recipe->count || index >= PK_RECIPE_LIMIT)
        return (pk_piece_header){PK_CAPTURE_WHOLE, recipe->number, PK_LAST_PIECE, 0};
    const pk_step *step = &recipe->steps[index];
    __u64 *found = &self->found[index];
    __u64 from = self->found[step->from % FOUND_SLOTS];
    if (step->kind == PK_STEP_ADDRESS)
        *found = step->offset;
    else if (step->kind == PK_STEP_THREAD)
        *found = self->thread_pointer ? self->thread_pointer + step->offset : 0;
    else if (step->kind == PK_STEP_POINTER)
        *found = word_or_zero(context, from, step->offset) & ~(__u64)step->key;
    else if (step->kind == PK_STEP_SUM)
        *found = from ? from + self->found[step->other % FOUND_SLOTS] * step->offset : 0;
    else if (step->kind != PK_STEP_FIND_THREAD)
        next_node(self, context, step, found);
    else if (!find_thread(self, context, step, found))
        return (pk_piece_header){0};
    if (self->ending)
        return (pk_piece_header){self->ending, recipe->number, PK_LAST_PIECE, 0};
    self->next++;
    *start = *found + step->start;
    return (pk_piece_header){*found, recipe->number, (__u16)index, *found ? step->size : 0};
}

#endif
