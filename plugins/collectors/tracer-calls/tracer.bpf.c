/*
 * Times calls of functions and of the kernel. A function has a probe on each of its exits, and no
 * return probe: that would change its return address, which breaks exceptions and Go. An exit
 * belongs to the entry that had the same stack pointer, so recursion and longjmp need no care.
 */
#include "ebpf/target.bpf.h"
#include "ebpf/thread.bpf.h"
#include "protocol.h"

/* The kernel lends the helpers that read memory only to such an object. It covers no other code. */
char licence[] SEC("license") = "Dual BSD/GPL";

enum {
    MOST_OPEN_CALLS = 65536,
    SMALL_PIECE = 1024,
    CAPTURE_SIZE = 1024,
    LAST_PIECE_START = CAPTURE_SIZE - sizeof(pk_piece_header) - PK_STEP_SIZE_LIMIT,
    SLOW_CALL = 100000, /* ns; such a call keeps its stack as long as the ring has any room */
    LARGEST_ERRNO = 4095,
    GO_STACK_TOP = 8 /* its offset in a goroutine */
};

struct settings settings SEC(".data.settings");
struct tallies tallies;

/* Only the threads of the target have one. */
struct member {
    __u64 entered_at; /* of its system call, or 0 */
    __u32 number;
    __u32 is_held;
};

struct capture {
    struct record header;
    __u64 bytes[CAPTURE_SIZE / sizeof(__u64)];
    __u64 filled;
    struct follower follower;
};

struct place {
    __u64 goroutine;
    __u64 sp; /* in a goroutine, whose stack can move: the distance from its top */
    __u32 process;
    __u32 function;
};

struct open_call {
    __u64 began_at;
    __u64 address;
    __u64 return_address;
    __u64 restarts;
};

#define TASK_STORAGE(name, kind)                 \
    struct {                                     \
        __uint(type, BPF_MAP_TYPE_TASK_STORAGE); \
        __uint(map_flags, BPF_F_NO_PREALLOC);    \
        __type(key, int);                        \
        __type(value, kind);                     \
    } name SEC(".maps")

TASK_STORAGE(members, struct member);
TASK_STORAGE(captures, struct capture);

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, MOST_OPEN_CALLS);
    __type(key, struct place);
    __type(value, struct open_call);
} open_calls SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, MOST_SUMS);
    __type(key, struct callee);
    __type(value, struct sum);
} sums SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, RING_SIZE);
} ring SEC(".maps");

/* ---- The target ---- */

PK_INLINE struct member *member_of(struct task_struct *task, bool create)
{
    return bpf_task_storage_get(&members, task, 0, create ? BPF_LOCAL_STORAGE_GET_F_CREATE : 0);
}

PK_INLINE struct member *current_member(void)
{
    struct task_struct *task = bpf_get_current_task_btf();
    if (settings.target.kind != TARGET_CGROUP && settings.target.kind != TARGET_SYSTEM)
        return member_of(task, false);
    __s32 pid = id_at(settings.pid_level, task->group_leader);
    bool is_member = settings.target.kind == TARGET_SYSTEM || is_in_cgroup(&settings.target, task);
    return is_member && pid && pid != settings.own_pid ? member_of(task, true) : 0;
}

SEC("iter/task")
int find_members(struct bpf_iter__task *item)
{
    struct task_struct *task = item->task;
    settings.pid_level = own_level();
    struct member *member = task && is_target(&settings.target, task) ? member_of(task, true) : 0;
    if (member)
        member->is_held = settings.is_held;
    return 0;
}

SEC("tp_btf/task_newtask")
int on_new_thread(__u64 *arguments)
{
    if (settings.target.inherits && member_of(bpf_get_current_task_btf(), false))
        member_of((struct task_struct *)arguments[0], true);
    return 0;
}

SEC("tp_btf/sched_process_exec")
int on_exec(void)
{
    struct member *member = member_of(bpf_get_current_task_btf(), false);
    if (member)
        member->is_held = false;
    return 0;
}

/* ---- Sending a call with its stacks ---- */

struct sending {
    pk_span span;
    __s32 tid;
};

PK_INLINE void send_part(struct record *room, const struct sending *sending, __u64 from, __u64 size)
{
    *room = (struct record){RECORD_STACK, size, sending->tid, from};
    /* A page that is not in memory leaves a hole, since zeros would pass for the end of a stack. */
    if (bpf_probe_read_user(room + 1, size, (const void *)from) == 0)
        bpf_ringbuf_submit(room, BPF_RB_NO_WAKEUP);
    else
        bpf_ringbuf_discard(room, BPF_RB_NO_WAKEUP);
}

static long send_page(__u32 index, struct sending *sending)
{
    __u64 page = (sending->span.start / STACK_PAGE + index) * STACK_PAGE;
    __u64 from = index ? page : sending->span.start;
    __u64 size =
        (sending->span.end < page + STACK_PAGE ? sending->span.end : page + STACK_PAGE) - from;
    asm volatile("" : "+r"(size));
    if (from >= sending->span.end || size > STACK_PAGE)
        return 1;
    struct record *room;
    if (size <= SMALL_PIECE) {
        if ((room = bpf_ringbuf_reserve(&ring, sizeof *room + SMALL_PIECE, 0)))
            send_part(room, sending, from, size);
    } else if ((room = bpf_ringbuf_reserve(&ring, sizeof *room + STACK_PAGE, 0))) {
        send_part(room, sending, from, size);
    }
    return 0;
}

/* The next three are global so that the verifier checks each once. */
__attribute__((noinline)) int send_stacks(__s32 tid)
{
    struct spans spans = {0};
    find_current_spans(&spans, settings.stack_limit);
    for (int i = 0; i < PK_SPAN_COUNT; i++) {
        struct sending sending = {spans.rows[i], tid};
        if (sending.span.end)
            bpf_loop((sending.span.end - sending.span.start) / STACK_PAGE + 2, send_page, &sending,
                     0);
    }
    return 0;
}

/* Returns 1 after the last piece. */
__attribute__((noinline)) int send_piece(void)
{
    struct task_struct *task = bpf_get_current_task_btf();
    struct stored_recipe *stored = recipe_of(task);
    struct capture *capture = bpf_task_storage_get(&captures, task, 0, 0);
    if (!stored || !capture)
        return 1;
    int is_last = capture_next(&capture->follower, &stored->recipe, capture->bytes,
                               LAST_PIECE_START, &capture->filled);
    __u64 size = capture->filled;
    if (size > CAPTURE_SIZE || (!is_last && size <= LAST_PIECE_START))
        return is_last;
    capture->header.size = size;
    capture->filled = 0;
    return bpf_ringbuf_output(&ring, capture, sizeof capture->header + size, BPF_RB_NO_WAKEUP) ||
           is_last;
}

static long repeat_send_piece(__u32 index, void *unused)
{
    (void)index, (void)unused;
    return send_piece() != 0;
}

__attribute__((noinline)) int send_captured(__s32 tid)
{
    struct task_struct *task = bpf_get_current_task_btf();
    struct capture *capture =
        recipe_of(task) ? bpf_task_storage_get(&captures, task, 0, BPF_LOCAL_STORAGE_GET_F_CREATE)
                        : 0;
    if (!capture)
        return 0;
    capture->header = (struct record){.kind = RECORD_CAPTURED, .tid = tid};
    capture->filled = 0;
    __builtin_memset(&capture->follower, 0, sizeof capture->follower);
    capture->follower.thread_pointer = thread_pointer_of(task);
    bpf_loop(MOST_CALLS, repeat_send_piece, 0, 0);
    return 0;
}

PK_INLINE bool send_call(const struct callee *callee, __u64 now, __u64 length)
{
    __u64 limit = length >= SLOW_CALL ? RING_SIZE / 8 * 7 : RING_SIZE / 2;
    if (bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA) > limit)
        return false;
    if (settings.stack_limit)
        send_stacks(callee->tid);
    if (settings.stack_limit && settings.has_recipes)
        send_captured(callee->tid);
    struct call *call = bpf_ringbuf_reserve(&ring, sizeof *call, 0);
    if (!call)
        return false;
    call->header = (struct record){.kind = RECORD_CALL, .tid = callee->tid};
    call->callee = *callee;
    call->ended_at = now;
    call->length = length;
    call->cpu = bpf_get_smp_processor_id();
    bpf_probe_read_kernel(call->registers, REGS_USED * sizeof(__u64),
                          (const void *)bpf_task_pt_regs(bpf_get_current_task_btf()));
    bpf_ringbuf_submit(call, BPF_RB_NO_WAKEUP);
    return true;
}

/* ---- Or else summing it ---- */

/* Lengths of one class have the same first five binary digits. */
PK_INLINE __u16 class_of(__u64 length)
{
    __u16 shifts = 0;
    for (int step = 32; step; step /= 2) {
        __u64 is_longer = -(length >> step >> 4) >> 63; /* with no branch, for the verifier */
        length >>= is_longer * step;
        shifts += is_longer * step;
    }
    return shifts << 5 | length;
}

PK_INLINE void end_call(struct callee *callee, __u64 now, __u64 length)
{
    struct task_struct *task = bpf_get_current_task_btf();
    callee->pid = id_at(settings.pid_level, task->group_leader);
    callee->tid = id_at(settings.pid_level, task);
    if (send_call(callee, now, length))
        return;
    callee->length_class = class_of(length);
    struct sum *sum = bpf_map_lookup_elem(&sums, callee), first = {1, length, now};
    if (sum)
        *sum = (struct sum){sum->calls + 1, sum->length + length, now};
    else if (bpf_map_update_elem(&sums, callee, &first, BPF_NOEXIST) != 0)
        __sync_fetch_and_add(&tallies.lost[callee->is_syscall != 0], 1);
    tallies.summed = now;
}

/* ---- System calls ---- */

SEC("tp_btf/sys_enter")
int on_syscall(const __u64 *arguments)
{
    struct member *member = current_member();
    if (!member)
        return 0;
    __u64 number = arguments[1];
    __u64 first =
        IS_32_BIT(user_register(bpf_get_current_task_btf(), REGS_MODE)) ? SYSCALLS_OF_32_BIT : 0;
    member->number = number < SYSCALLS_OF_32_BIT ? first + number : SYSCALL_LIMIT - 1;
    member->entered_at = bpf_ktime_get_ns();
    return 0;
}

SEC("tp_btf/sys_exit")
int on_syscall_exit(const __u64 *arguments)
{
    struct member *member = member_of(bpf_get_current_task_btf(), false);
    if (!member || !member->entered_at)
        return 0;
    __u64 now = bpf_ktime_get_ns(), length = now - member->entered_at, error = -arguments[1];
    struct callee callee = {
        .is_syscall = true, .number = member->number, .error = error <= LARGEST_ERRNO ? error : 0};
    member->entered_at = 0;
    if (settings.is_on && !member->is_held)
        end_call(&callee, now, length);
    return 0;
}

/* ---- Functions ---- */

PK_INLINE __u64 word_of_user(__u64 address)
{
    __u64 word = 0;
    pk_read_word(0, address, &word);
    return word;
}

/* At an entry or an exit. */
PK_INLINE __u64 return_address(struct task_struct *task)
{
#ifdef __aarch64__
    return user_register(task, REGS_FP + 1) << 16 >> 16; /* without its signature */
#else
    return word_of_user(user_register(task, REGS_SP));
#endif
}

PK_INLINE void enter_function(const struct place *place, struct task_struct *task)
{
    struct open_call *open = bpf_map_lookup_elem(&open_calls, place);
    if (open && open->restarts) {
        open->restarts = false;
        return;
    }
    if (!settings.is_on) {
        bpf_map_delete_elem(&open_calls, place);
        return;
    }
    struct open_call call = {.address = user_register(task, REGS_PC),
                             .return_address = return_address(task)};
    call.began_at = bpf_ktime_get_ns();
    if (bpf_map_update_elem(&open_calls, place, &call, BPF_ANY) == 0)
        __sync_fetch_and_add(&tallies.entered[place->function % MOST_FUNCTIONS], 1);
    else
        __sync_fetch_and_add(&tallies.lost[0], 1);
}

SEC("kprobe")
int on_probe(void *context)
{
    __u64 now = bpf_ktime_get_ns(), cookie = bpf_get_attach_cookie(context);
    struct task_struct *task = bpf_get_current_task_btf();
    const struct member *member = current_member();
    if (!member || member->is_held)
        return 0;
    struct place place = {0, user_register(task, REGS_SP), bpf_get_current_pid_tgid() >> 32,
                          cookie >> PROBE_NUMBER_SHIFT};
    if (cookie & PROBE_GO) {
        place.goroutine = user_register(task, REGS_GO);
        place.sp = word_of_user(place.goroutine + GO_STACK_TOP) - place.sp;
    }
    if (cookie & PROBE_ENTRY)
        enter_function(&place, task);
    struct open_call *open =
        cookie & (PROBE_EXIT | PROBE_RESTART) ? bpf_map_lookup_elem(&open_calls, &place) : 0;
    /* One that longjmp has left behind may lie where other code now shares an exit with it. */
    if (!open || open->return_address != return_address(task))
        return 0;
    if (cookie & PROBE_RESTART) {
        open->restarts = true;
        return 0;
    }
    struct callee callee = {.address = open->address, .number = place.function};
    __u64 length = now > open->began_at ? now - open->began_at : 1;
    bpf_map_delete_elem(&open_calls, &place);
    if (!settings.is_on)
        return 0;
    if (cookie & PROBE_EARLY)
        __sync_fetch_and_add(&tallies.left_early[place.function % MOST_FUNCTIONS], 1);
    end_call(&callee, now, length);
    return 0;
}
