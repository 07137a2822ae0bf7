/* Reads the registers and the memory of a thread, for the BPF programs that copy stacks. */
#ifndef PLUGINS_COMMON_EBPF_THREAD_BPF_H
#define PLUGINS_COMMON_EBPF_THREAD_BPF_H

#include "ebpf/kernel_types.bpf.h"
#include "ebpf/shared.h"
#include "sampler/follow.h"
#include "sampler/spans.h"

#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

enum {
    LARGEST_SEGMENT = 2 << 20
};

/* ---- What spans.h asks for ---- */

PK_INLINE bool pk_read_target(const pk_thread_facts *thread, __u64 address, void *into, __u32 size)
{
    (void)thread;
    return bpf_probe_read_user(into, size, (const void *)address) == 0;
}

static long note_mapping(struct task_struct *task, struct vm_area_struct *area, pk_span *found)
{
    (void)task;
    *found = (pk_span){area->vm_start, area->vm_end};
    return 0;
}

PK_INLINE pk_span pk_target_mapping(const pk_thread_facts *thread, __u64 address, bool *is_guarded)
{
    (void)thread;
    pk_span found = {0};
    bpf_find_vma(bpf_get_current_task_btf(), address, note_mapping, &found, 0);
    /* An interrupt may search the mappings only once, so a small mapping is taken for a stack. */
    *is_guarded = found.end - found.start <= LARGEST_SEGMENT;
    return found;
}

PK_INLINE void pk_repeat(__u32 count, long (*visit)(__u32 index, void *state), void *state)
{
    bpf_loop(count, visit, state, 0);
}

PK_INLINE __u64 user_register(struct task_struct *task, __u32 index)
{
    __u64 value = 0;
    bpf_probe_read_kernel(&value, sizeof value, (const __u64 *)bpf_task_pt_regs(task) + index);
    return value;
}

PK_INLINE __u64 thread_pointer_of(struct task_struct *task)
{
#ifdef __aarch64__
    return task->thread.uw.tp_value;
#else
    return task->thread.fsbase;
#endif
}

PK_INLINE void learn_facts(struct task_struct *task, __u64 limit, pk_thread_facts *facts)
{
    __u64 mode = user_register(task, REGS_MODE);
    facts->sp = user_register(task, SP_PLACE(mode)) & REGISTER_BITS(mode);
    facts->fp = user_register(task, REGS_FP);
    facts->go_register = user_register(task, REGS_GO);
    facts->limit = limit;
    facts->main_stack_top = task->mm->start_stack;
    facts->signal_stack = (pk_span){task->sas_ss_sp, task->sas_ss_sp + task->sas_ss_size};
    facts->thread_pointer = thread_pointer_of(task);
}

struct spans {
    pk_span rows[PK_SPAN_COUNT];
};

/*
 * It is global, and its results are not on its own stack, so that the verifier checks each of its
 * paths once. Otherwise what a caller does with them multiplies those past the verifier's limit.
 */
__attribute__((noinline)) int find_current_spans(struct spans *spans, __u64 limit)
{
    struct task_struct *task = bpf_get_current_task_btf();
    if (!spans || !task->mm || !limit)
        return 0;
    pk_thread_facts facts = {0};
    learn_facts(task, limit, &facts);
    pk_find_spans(&facts, spans->rows);
    return 0;
}

/* ---- Runtimes ---- */

struct {
    __uint(type, BPF_MAP_TYPE_TASK_STORAGE);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __type(key, int);
    __type(value, struct stored_recipe);
} recipes SEC(".maps");

PK_INLINE bool pk_read_word(void *context, __u64 address, __u64 *word)
{
    (void)context;
    return bpf_probe_read_user(word, sizeof *word, (const void *)address) == 0;
}

PK_INLINE struct stored_recipe *recipe_of(struct task_struct *task)
{
    return bpf_task_storage_get(&recipes, task->group_leader, 0, 0);
}

/* Adds a piece to a buffer, unless that is filled beyond `last_start`. Returns 1 after the last. */
PK_INLINE int capture_next(struct follower *follower, const pk_recipe *recipe, void *buffer,
                           __u64 last_start, __u64 *filled)
{
    __u64 start = 0;
    pk_piece_header piece = pk_follow(follower, 0, recipe, &start);
    __u64 used = *filled, size = piece.size;
    /* Otherwise the compiler tests a copy, whose bound Linux 6.1 does not carry over. */
    asm volatile("" : "+r"(size));
    if (used > last_start || size > PK_STEP_SIZE_LIMIT)
        return 1;
    pk_piece_header *room = (void *)((char *)buffer + used);
    if (size && bpf_probe_read_user(room + 1, size, (const void *)start) != 0) {
        size = -start % STACK_PAGE;
        asm volatile("" : "+r"(size));
        if (size > PK_STEP_SIZE_LIMIT || size >= piece.size ||
            bpf_probe_read_user(room + 1, size, (const void *)start) != 0)
            size = 0;
    }
    piece.size = size;
    *room = piece;
    if (size || piece.step == PK_LAST_PIECE)
        *filled += sizeof piece + ((size + 7) & ~7ULL);
    return piece.step == PK_LAST_PIECE;
}

#endif
