/* Copies the stacks of the current thread into its CPU's ring. It never unwinds them. */
#ifndef PLUGINS_COLLECTORS_SAMPLER_BPF_COPY_BPF_H
#define PLUGINS_COLLECTORS_SAMPLER_BPF_COPY_BPF_H

#include "ebpf/thread.bpf.h"
#include "protocol.h"

enum {
    /* Hashing a page takes longer than sending it, and the top of a stack changes anyway. */
    ALWAYS_SENT = 32 << 10,
    NS_FOR_A_BYTE =
        2 /* the target runs this long for each byte that is read, which takes a tenth of it */
};

struct scratch {
    struct piece piece;
    __u64 page[STACK_PAGE / sizeof(__u64)];
    __u64 hashes[CACHE_SLOTS];
    __u64 last_sent; /* bytes, in the last copy that was large */
    __u64 paid_until;
    __u64 last_period;
    struct postponed {
        __u64 thread;
        __u32 periods;
    } postponed;
    __u32 postponements;
    __u32 credit;
    __u64 captured; /* bytes in `page` that are not sent yet */
    struct follower follower;
    pk_recipe recipe;
};

struct settings settings;

/* By CPU and channel. The plugin sets the size. */
struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __type(key, __u32);
    __type(value, struct scratch);
} scratches SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
    __type(key, __u32);
    __type(value, __u32);
} piece_outputs SEC(".maps");

PK_INLINE struct scratch *scratch_of(__u32 channel)
{
    __u32 key = bpf_get_smp_processor_id() * CHANNELS + channel;
    return bpf_map_lookup_elem(&scratches, &key);
}

/* ---- Sending ---- */

struct sending {
    void *context;
    __u32 channel;
    __u32 salt;
    pk_span span;
    __u64 cached_from; /* the first of the unchanged pages that are not told yet; or 0 */
    __u64 sent;
    __u64 has_failed;
};

PK_INLINE __u64 stir(__u64 hash, __u64 word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 29;
}

/* It is global so that the verifier checks it once. It is never 0, which marks an empty slot. */
__attribute__((noinline)) __u64 hash_page(__u32 channel)
{
    const struct scratch *scratch = scratch_of(channel);
    if (!scratch)
        return 0;
    __u64 a = settings.hash_seed, b = a + 1, c = a + 2, d = a + 3;
#pragma clang loop unroll(disable)
    for (__u64 i = 0; i < STACK_PAGE / sizeof(__u64); i += 4) {
        const __u64 *word = &scratch->page[i];
        a = stir(a, word[0]);
        b = stir(b, word[1]);
        c = stir(c, word[2]);
        d = stir(d, word[3]);
    }
    return stir(stir(stir(stir(0, a), b), c), d) | 1;
}

PK_INLINE __u32 slot_of(const struct sending *sending, __u64 address)
{
    return (address / STACK_PAGE + sending->salt) % CACHE_SLOTS;
}

static __attribute__((noinline)) bool send(struct sending *sending, struct scratch *scratch,
                                           __u32 kind, __u64 address, __u32 size)
{
    __u64 data_size = kind == PIECE_CACHED || kind == PIECE_END ? 0 : size;
    scratch->piece.address = address;
    scratch->piece.size = size;
    scratch->piece.slot = slot_of(sending, address);
    scratch->piece.kind = kind;
    if (sending->has_failed || data_size > STACK_PAGE ||
        bpf_perf_event_output(sending->context, &piece_outputs, BPF_F_CURRENT_CPU, scratch,
                              sizeof scratch->piece + data_size) != 0)
        sending->has_failed = true;
    sending->sent += data_size;
    scratch->piece.is_first = false;
    return !sending->has_failed;
}

PK_INLINE void tell_cached(struct sending *sending, struct scratch *scratch, __u64 end)
{
    if (sending->cached_from)
        send(sending, scratch, PIECE_CACHED, sending->cached_from, end - sending->cached_from);
    sending->cached_from = 0;
}

static long send_page(__u32 index, struct sending *sending)
{
    struct scratch *scratch = scratch_of(sending->channel);
    __u64 page = (sending->span.start / STACK_PAGE + index) * STACK_PAGE;
    __u64 from = index ? page : sending->span.start;
    __u64 size =
        (sending->span.end < page + STACK_PAGE ? sending->span.end : page + STACK_PAGE) - from;
    if (!scratch)
        return 1;
    if (from >= sending->span.end || sending->sent >= settings.send_limit || size > STACK_PAGE) {
        tell_cached(sending, scratch, page);
        return 1;
    }
    /* A page that is not in memory leaves a hole, since zeros would pass for the end of a stack. */
    bool is_read = bpf_probe_read_user(scratch->page, size, (const void *)from) == 0;
    bool is_outer = is_read && size == STACK_PAGE && index >= ALWAYS_SENT / STACK_PAGE;
    __u64 hash = is_outer ? hash_page(sending->channel) : 0;
    __u64 *known = &scratch->hashes[slot_of(sending, page)];
    if (hash && hash == *known) {
        sending->cached_from = sending->cached_from ?: page;
        return 0;
    }
    tell_cached(sending, scratch, page);
    if (is_read && send(sending, scratch, hash ? PIECE_PAGE : PIECE_BYTES, from, size) && hash)
        *known = hash;
    return sending->has_failed != 0;
}

/* ---- Runtimes ---- */

PK_INLINE struct stored_recipe *current_recipe(void)
{
    return settings.has_recipes ? recipe_of(bpf_get_current_task_btf()) : 0;
}

enum {
    LAST_PIECE_START = STACK_PAGE - sizeof(pk_piece_header) - PK_STEP_SIZE_LIMIT
};

/* Returns 1 after the last piece. It is global so that the verifier checks it once. */
__attribute__((noinline)) int capture_piece(__u32 channel)
{
    struct scratch *scratch = scratch_of(channel);
    return !scratch || capture_next(&scratch->follower, &scratch->recipe, scratch->page,
                                    LAST_PIECE_START, &scratch->captured);
}

static long send_piece(__u32 index, struct sending *sending)
{
    (void)index;
    bool is_last = capture_piece(sending->channel);
    struct scratch *scratch = scratch_of(sending->channel);
    if (scratch && (is_last || scratch->captured > LAST_PIECE_START)) {
        send(sending, scratch, PIECE_CAPTURED, 0, scratch->captured);
        scratch->captured = 0;
    }
    return is_last || sending->has_failed;
}

PK_INLINE void send_captured(struct sending *sending, struct scratch *scratch)
{
    struct stored_recipe *stored = current_recipe();
    if (!stored)
        return;
    bpf_probe_read_kernel(&scratch->recipe, sizeof scratch->recipe, &stored->recipe);
    __builtin_memset(&scratch->follower, 0, sizeof scratch->follower);
    scratch->follower.thread_pointer = thread_pointer_of(bpf_get_current_task_btf());
    scratch->captured = 0;
    __u64 before = sending->sent;
    bpf_loop(MOST_CALLS, send_piece, sending, 0);
    stored->last_captured = sending->sent - before;
}

/* ---- A whole copy ---- */

/* False if the ring is full. The sample stands for `periods`. */
PK_INLINE bool send_copy(void *context, __u32 channel, const pk_span spans[PK_SPAN_COUNT],
                         __u32 periods)
{
    struct scratch *scratch = scratch_of(channel);
    if (!scratch)
        return false;
    scratch->piece.channel = channel;
    scratch->piece.is_first = true;
    /* Processes that were forked have their stacks at the same addresses. */
    struct sending sending = {
        .context = context, .channel = channel, .salt = (bpf_get_current_pid_tgid() >> 32) * 257};
    __u64 size = 0;
    for (int i = 0; i < PK_SPAN_COUNT; i++) {
        sending.span = spans[i];
        size += spans[i].end - spans[i].start;
        bpf_loop((spans[i].end - spans[i].start) / STACK_PAGE + 3, send_page, &sending, 0);
    }
    if (size > 2 * ALWAYS_SENT)
        scratch->last_sent = sending.sent;
    send_captured(&sending, scratch);
    return send(&sending, scratch, PIECE_END, 0, periods);
}

PK_INLINE __u64 size_of(const struct spans *spans)
{
    __u64 size = 0;
    for (int i = 0; i < PK_SPAN_COUNT; i++)
        size += spans->rows[i].end - spans->rows[i].start;
    return size;
}

#endif
