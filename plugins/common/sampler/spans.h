/*
 * Which memory to copy for a sample, so that the unwinder finds all of the thread's stacks. A wrong
 * answer costs time or truncates a stack, but cannot make a frame: only the unwinder does that.
 *
 * It is compiled into BPF too, so it calls nothing but the three functions that it declares.
 */
#ifndef PLUGINS_COMMON_SAMPLER_SPANS_H
#define PLUGINS_COMMON_SAMPLER_SPANS_H

#include "sampler/facts.h"

/* The includer defines these. */
static bool pk_read_target(const pk_thread_facts *thread, __u64 address, void *into, __u32 size);
/* The mapping that holds an address, or zeros. `is_guarded` says if a guard page lies below it. */
static pk_span pk_target_mapping(const pk_thread_facts *thread, __u64 address, bool *is_guarded);
/* Calls `visit` with 0, 1, ... until it returns 1 or `count` is reached, as bpf_loop() does. */
PK_INLINE void pk_repeat(__u32 count, long (*visit)(__u32 index, void *state), void *state);

enum {
    RED_ZONE = 128,
    MAIN_STACK_GAP = 128 << 20,  /* the kernel maps nothing else this close below the main stack */
    NEAR_THREAD_TOP = 256 << 10, /* not worth a look at the mappings */
    COROUTINE_STACK = 64 << 10,  /* for a stack in the heap, whose top is unknown */
    SIGNAL_FRAME_REACH = 16 << 10,
    SEGMENT_LINK_WORDS = 128,
    GO_TLS_WORDS = 8
};

/* Offsets in the kernel's ucontext, and in Go's g and m. Where m has `curg` varies by version. */
enum {
    CONTEXT_STACK = 16,
#if defined(__aarch64__) || defined(__TARGET_ARCH_arm64)
    CONTEXT_SP = 432,
    GO_TLS_START = 16,
#else
    CONTEXT_SP = 160,
    GO_TLS_START = -8 * GO_TLS_WORDS,
#endif
    G_M = 48,
    M_CURRENT_G_START = 144,
    M_CURRENT_G_WORDS = 10
};

struct goroutine {
    pk_span stack;
    __u64 others[4];
    __u64 m;
    __u64 saved_sp;
};

PK_INLINE __u64 word_at(const pk_thread_facts *thread, __u64 address)
{
    __u64 word = 0;
    /* A read that fails is slow, so what is plainly no pointer is not tried. */
    bool is_pointer = address >= (64 << 10) && !(address >> 56) && !(address % sizeof word);
    return is_pointer && pk_read_target(thread, address, &word, sizeof word) ? word : 0;
}

/* Each search looks at one place for each call, and ends when it sets `found`. */
struct search {
    const pk_thread_facts *thread;
    __u64 from;
    __u64 found;
};

/* ---- Go ---- */

/* A g points to the m of its thread, whose first field is another g that points back. */
PK_INLINE __u64 m_of(const pk_thread_facts *thread, __u64 g)
{
    __u64 m = word_at(thread, g + G_M);
    return m && word_at(thread, word_at(thread, m) + G_M) == m ? m : 0;
}

static long find_m_in_tls(__u32 index, void *state)
{
    struct search *search = state;
    search->found = m_of(search->thread, word_at(search->thread, search->from + 8ULL * index));
    return search->found != 0;
}

static long find_current_g(__u32 index, void *state)
{
    struct search *search = state;
    __u64 g = word_at(search->thread, search->from + M_CURRENT_G_START + 8ULL * index);
    if (word_at(search->thread, g + G_M) == search->from)
        search->found = g;
    return search->found != 0;
}

/* False if the thread is not Go's, or runs no goroutine. */
PK_INLINE bool find_goroutine(const pk_thread_facts *thread, struct goroutine *goroutine)
{
    struct search m = {thread, thread->thread_pointer + GO_TLS_START,
                       m_of(thread, thread->go_register)};
    if (!m.found && thread->thread_pointer)
        pk_repeat(GO_TLS_WORDS, find_m_in_tls, &m);
    struct search g = {thread, m.found, 0};
    if (m.found)
        pk_repeat(M_CURRENT_G_WORDS, find_current_g, &g);
    return g.found && pk_read_target(thread, g.found, goroutine, sizeof *goroutine) &&
           goroutine->stack.start < goroutine->stack.end;
}

/* ---- Signal handlers ---- */

/* The first context lies just below the top of the signal stack, and names that stack. */
static long find_signal_context(__u32 index, void *state)
{
    struct search *search = state;
    pk_span stack = search->thread->signal_stack;
    __u64 context = search->from - 16ULL * index;
    if (context + 16 < search->thread->sp)
        return 1;
    if (word_at(search->thread, context + CONTEXT_STACK) == stack.start &&
        word_at(search->thread, context + CONTEXT_STACK + 16) == stack.end - stack.start)
        search->found = word_at(search->thread, context + CONTEXT_SP);
    return search->found != 0;
}

PK_INLINE __u64 interrupted_sp(const pk_thread_facts *thread)
{
    struct search search = {thread, (thread->signal_stack.end - CONTEXT_SP - 8) & ~15ULL, 0};
    pk_repeat(SIGNAL_FRAME_REACH / 16, find_signal_context, &search);
    return search.found;
}

/* ---- The thread's own stack, and segments that it has grown into ---- */

/* The top of the thread's own stack, if the address is on it; or else 0. */
PK_INLINE __u64 own_top(const pk_thread_facts *thread, __u64 address, __u64 reach)
{
    if (thread->main_stack_top + RED_ZONE - address < MAIN_STACK_GAP)
        return thread->main_stack_top + RED_ZONE;
    return thread->thread_pointer - address < reach ? thread->thread_pointer : 0;
}

/* The outermost frame of a segment has saved a frame pointer into the stack before it. */
static long find_link(__u32 index, void *state)
{
    struct search *search = state;
    const pk_thread_facts *thread = search->thread;
    __u64 place = search->from - 8ULL * (index + 1);
    __u64 word = place < thread->sp ? thread->fp : word_at(thread, place);
    if (word - thread->sp > search->from - thread->sp && own_top(thread, word, thread->limit) &&
        (!search->found || word < search->found))
        search->found = word;
    return place < thread->sp;
}

/* The top of the stack that `sp` is on. `link` gets a place in the stack before it, or stays. */
PK_INLINE __u64 native_top(const pk_thread_facts *thread, __u64 sp, __u64 *link)
{
    __u64 top = own_top(thread, sp, NEAR_THREAD_TOP);
    if (top)
        return top;
    bool is_guarded = false;
    pk_span mapping = pk_target_mapping(thread, sp, &is_guarded);
    if (!mapping.end)
        return own_top(thread, sp, thread->limit) ?: sp + COROUTINE_STACK;
    if (thread->thread_pointer - sp < mapping.end - sp)
        return thread->thread_pointer;
    if (!is_guarded && mapping.end - sp > COROUTINE_STACK)
        return sp + COROUTINE_STACK;
    struct search search = {thread, mapping.end, 0};
    pk_repeat(SEGMENT_LINK_WORDS, find_link, &search);
    *link = search.found;
    return mapping.end;
}

PK_INLINE pk_span span_from(const pk_thread_facts *thread, __u64 sp, __u64 top)
{
    return (pk_span){sp - RED_ZONE, top - sp > thread->limit ? sp + thread->limit : top};
}

/* Those that are not needed stay as they are. Parts of a span may prove unreadable. */
PK_INLINE void pk_find_spans(const pk_thread_facts *thread, pk_span spans[PK_SPAN_COUNT])
{
    __u64 sp = thread->sp;
    if (span_holds(thread->signal_stack, sp)) {
        spans[0] = span_from(thread, sp, thread->signal_stack.end);
        if (!(sp = interrupted_sp(thread)))
            return;
    }
    struct goroutine goroutine = {0};
    bool is_go = find_goroutine(thread, &goroutine);
    if (is_go && span_holds(goroutine.stack, sp)) {
        spans[1] = span_from(thread, sp, goroutine.stack.end);
        return;
    }
    __u64 link = 0;
    spans[1] = span_from(thread, sp, native_top(thread, sp, &link));
    if (is_go) {
        /* A call into the vdso leaves the goroutine without saving its stack pointer there. */
        bool is_large = goroutine.stack.end - goroutine.stack.start > COROUTINE_STACK;
        __u64 from = is_large && span_holds(goroutine.stack, goroutine.saved_sp)
                         ? goroutine.saved_sp
                         : goroutine.stack.start + RED_ZONE;
        spans[2] = span_from(thread, from, goroutine.stack.end);
    } else if (link) {
        spans[2] = span_from(thread, link, own_top(thread, link, thread->limit));
    }
}

#endif
