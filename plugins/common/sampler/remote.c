#include "sampler/remote.h"

#include "base/system.h"
#include "sampler/memory.h"
#include "sampler/spans.h"

#include <errno.h>

static bool pk_read_target(const pk_thread_facts *thread, __u64 address, void *into, __u32 size)
{
    return pk_read_memory(*(const int32_t *)thread->context, address, into, size) == size;
}

static pk_span pk_target_mapping(const pk_thread_facts *thread, __u64 address, bool *is_guarded)
{
    PK_AUTO_FREE char *path = pk_format("/proc/%d/maps", *(const int32_t *)thread->context);
    PK_AUTO_FCLOSE FILE *maps = fopen(path, "re");
    PK_AUTO_FREE char *line = NULL;
    uint64_t guard_end = 0;
    for (size_t room = 0; maps && getline(&line, &room, maps) > 0;) {
        char *next = line;
        pk_span span = {strtoull(next, &next, 16), 0};
        span.end = strtoull(next + 1, &next, 16);
        *is_guarded = guard_end == span.start;
        if (span_holds(span, address))
            return span;
        guard_end = next[1] == 'r' ? 0 : span.end;
    }
    return (pk_span){0};
}

PK_INLINE void pk_repeat(__u32 count, long (*visit)(__u32 index, void *state), void *state)
{
    for (__u32 index = 0; index < count && !visit(index, state); index++)
        continue;
}

/* A read ends at the first page that is not mapped. */
static void copy_span(int32_t tid, pk_span span, pk_bytes *buffer, pk_capture *capture)
{
    uint64_t page = (uint64_t)getpagesize();
    while (span.start < span.end) {
        size_t size = span.end - span.start;
        size_t got = pk_read_memory(tid, span.start, pk_reserve(buffer, size), size);
        if (!got && errno != EFAULT)
            return;
        if (got)
            memcpy(pk_capture_add(capture, span.start, (uint32_t)got), buffer->rows, got);
        span.start = ((span.start + got) / page + 1) * page;
    }
}

void pk_copy_stacks(int32_t tid, pk_thread_facts facts, pk_capture *capture)
{
    facts.context = &tid;
    pk_span spans[PK_SPAN_COUNT] = {0};
    pk_find_spans(&facts, spans);
    PK_AUTO_VECTOR pk_bytes buffer = {0};
    for (int i = 0; i < PK_SPAN_COUNT; i++)
        copy_span(tid, spans[i], &buffer, capture);
}
