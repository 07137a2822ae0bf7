/*
 * A thread's allocated bytes form a line. It is cut into strides, and one random byte of each is
 * sampled. So every byte has the same chance, and totals vary less than with independent draws.
 */
#include "recorder.h"

#include "sampler/reader.h"

#include <errno.h>
#include <sys/auxv.h>
#include <sys/prctl.h>

enum {
    MAIN_STACK_GAP = 128 << 20, /* the kernel maps nothing else this close below the main stack */
    LARGEST_THREAD_STACK = 64 << 20,
    COROUTINE_STACK = 64 << 10,
    MAIN_STACK_MARGIN = 128,
    NAME_LIFE = 10000000 /* ns */
};

_Thread_local size_t bytes_until_sample;
atomic_bool has_new_code;

static _Thread_local struct {
    bool is_recording;
    int saved_errno;
    uint64_t random;       /* 0 until its first stride has begun */
    size_t rest_of_stride; /* after the next sample */
    uint64_t named_at;
    int32_t named_in; /* the pid, which a fork changes */
    int32_t tid;
    char comm[16];
} thread;

static bool is_on;
static uint64_t main_stack_top;

extern __attribute__((weak, visibility("default"))) void *stack_end __asm__("__libc_stack_end");

void recorder_start(bool has_own_allocator)
{
    /* The random bytes lie above the arguments' pointers, and every C library knows where. */
    main_stack_top = &stack_end ? (uintptr_t)stack_end + MAIN_STACK_MARGIN : getauxval(AT_RANDOM);
    is_on = ring_configure(has_own_allocator);
    if (recorder_enter())
        recorder_leave();
}

bool recorder_enter(void)
{
    if (thread.is_recording)
        return false;
    thread.is_recording = true;
    thread.saved_errno = errno;
    if (is_on && ring_lock()) {
        if (ring_is_open())
            return true;
        ring_unlock();
    }
    errno = thread.saved_errno;
    thread.is_recording = false;
    bytes_until_sample = SIZE_MAX / 2;
    return false;
}

void recorder_leave(void)
{
    ring_unlock();
    errno = thread.saved_errno;
    thread.is_recording = false;
}

/* Code objects are read from outside, so they must outlast the samples. */
__attribute__((destructor)) static void finish(void)
{
    if (!process.ring || !recorder_enter())
        return;
    if (process.ring->recipe_number)
        ring_flush();
    recorder_leave();
}

/* ---- Stacks ---- */

static uint64_t top_of_stack(uint64_t sp)
{
    uint64_t thread_pointer = (uintptr_t)__builtin_thread_pointer();
    if (main_stack_top - sp < MAIN_STACK_GAP)
        return main_stack_top;
    return thread_pointer - sp < LARGEST_THREAD_STACK ? thread_pointer : sp + COROUTINE_STACK;
}

/* The top is a guess, so the kernel makes the copy, and stops where nothing is mapped. */
static uint32_t copy_stack(uint64_t sp, size_t size, uint8_t *into)
{
    return size ? (uint32_t)pk_read_memory(thread.tid, sp, into, size) & ~7U : 0;
}

static uint32_t capture(uint8_t *into)
{
    /* A thread's stack may be small. The lock guards these. */
    static struct reader reader;
    static struct follower follower;
    static pk_recipe recipe;
    recipe = process.ring->recipe;
    atomic_thread_fence(memory_order_acquire);
    if (recipe.number != process.ring->recipe_number)
        return 0;
    reader.tid = thread.tid;
    reader.blocks_read = 0;
    follower = (struct follower){.thread_pointer = (uintptr_t)__builtin_thread_pointer()};
    uint32_t size = 0;
    bool is_last = false;
    for (uint32_t calls = 0; calls < MOST_CALLS && !is_last; calls++) {
        if (size + 2 * LARGEST_PIECE > CAPTURE_LIMIT)
            follower.nodes = PK_NODE_LIMIT;
        if (size + LARGEST_PIECE > CAPTURE_LIMIT)
            break;
        size += read_piece(&reader, &follower, &recipe, into + size, &is_last);
    }
    return size;
}

static void name_thread(entry *written)
{
    if (thread.named_in != process.pid || written->time - thread.named_at > NAME_LIFE) {
        thread.named_at = written->time;
        thread.tid = (int32_t)syscall(SYS_gettid);
        /* A child of vfork() borrows its parent's variables. */
        thread.named_in = getpid();
        prctl(PR_GET_NAME, thread.comm);
    }
    written->tid = thread.tid;
    memcpy(written->comm, thread.comm, sizeof written->comm);
}

static void tell_of_new_code(void)
{
    has_new_code = false;
    entry *written = ring_begin(ENTRY_NEW_CODE, sizeof(entry));
    if (written) {
        name_thread(written);
        ring_commit(written);
        ring_flush();
    }
}

static entry *begin_with_stack(uint32_t kind, const caller *from)
{
    if (has_new_code)
        tell_of_new_code();
    size_t limit = PK_MIN(process.ring->stack_limit, STACK_LIMIT);
    size_t size = PK_MIN(top_of_stack(from->sp) - from->sp, limit);
    bool has_recipe = limit && process.ring->recipe_number;
    entry *written = ring_begin(kind, sizeof(entry) + size + (has_recipe ? CAPTURE_LIMIT : 0));
    if (!written)
        return NULL;
    name_thread(written);
    written->return_address = from->return_address;
    written->sp = from->sp;
    written->fp = from->fp;
    written->size += written->stack_size = copy_stack(from->sp, size, (uint8_t *)(written + 1));
    written->size += has_recipe ? capture((uint8_t *)written + written->size) : 0;
    return written;
}

/* ---- Sampling ---- */

/* The distance to the next sampled byte, from the one before. */
static size_t draw(size_t stride)
{
    uint64_t mixed = thread.random += UINT64_C(0x9e3779b97f4a7c15);
    mixed = (mixed ^ mixed >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94d049bb133111eb);
    size_t place = (mixed ^ mixed >> 31) % stride + 1, distance = thread.rest_of_stride + place;
    thread.rest_of_stride = stride - place;
    return distance;
}

/* For how many bytes an allocation stands; 0 if it is not sampled. */
static uint64_t weigh(size_t size, size_t stride)
{
    if (!thread.random) {
        struct timespec now;
        clock_gettime(CLOCK_MONOTONIC, &now);
        thread.random = ((uint64_t)now.tv_nsec << 32 ^ (uintptr_t)&thread) | 1;
        bytes_until_sample = draw(stride);
    }
    /* One of this size is never passed over, so it can stay off the line and weigh what it is. */
    if (size >= 2 * stride)
        return size;
    uint64_t weight = 0;
    for (; size >= bytes_until_sample; weight += stride) {
        size -= bytes_until_sample;
        bytes_until_sample = draw(stride);
    }
    bytes_until_sample -= size;
    return weight;
}

void record_allocation(const caller *from, const void *block, size_t size)
{
    size_t stride = process.ring->bytes_per_sample;
    uint64_t weight = stride > 1 ? weigh(size, stride) : size;
    if (stride > 1 && !weight)
        return;
    if (!sampled_add(block)) {
        process.ring->has_given_up = true;
        return;
    }
    entry *written = begin_with_stack(ENTRY_ALLOCATED, from);
    if (!written)
        return;
    written->address = (uintptr_t)block;
    written->bytes = size;
    written->weight = weight;
    ring_commit(written);
}

void record_free(const void *block)
{
    entry *written = sampled_remove(block) ? ring_begin(ENTRY_FREED, SHORT_ENTRY_SIZE) : NULL;
    if (written) {
        written->address = (uintptr_t)block;
        ring_commit(written);
    }
}

void record_mapping(const caller *from, uint32_t kind, pk_span now, pk_span before)
{
    process.has_regions = true;
    entry *written =
        kind == ENTRY_UNMAPPED ? ring_begin(kind, sizeof(entry)) : begin_with_stack(kind, from);
    if (!written)
        return;
    written->address = now.start;
    written->bytes = written->weight = now.end - now.start;
    written->old_address = before.start;
    written->old_bytes = before.end - before.start;
    ring_commit(written);
}
