#include "perf_event/ring.h"

#include "perf_event/access.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#define WORD sizeof(uint64_t)

static size_t mapped_size(size_t size)
{
    return size + (size_t)getpagesize();
}

static int add_ring(pk_rings *rings, pk_ring_shape shape, int32_t cpu)
{
    struct perf_event_attr attr = pk_dummy_attr(shape.clock);
    attr.disabled = 1;
    attr.watermark = 1;
    attr.wakeup_watermark = shape.wake_at;
    PK_AUTO_CLOSE int fd = pk_perf_event_open(&attr, 0, cpu, -1, 0);
    if (fd < 0)
        return errno;
    void *memory = mmap(NULL, mapped_size(shape.size), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (memory == MAP_FAILED)
        return errno == EPERM ? ENOMEM : errno;
    pk_push(rings, (pk_ring){memory, shape.size, pk_take_fd(&fd), cpu, false});
    return 0;
}

int pk_rings_add(pk_rings *rings, pk_ring_shape shape, const pk_ids *cpus)
{
    int refusal = 0;
    for (uint32_t i = 0; !refusal && i < cpus->count; i++)
        refusal = add_ring(rings, shape, cpus->rows[i]);
    return refusal;
}

pk_error *pk_rings_route_handle(const pk_rings *rings, const pk_handle *handle)
{
    PK_EACH (ring, rings)
        if (ring->cpu == handle->cpu && ioctl(handle->fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) != 0)
            return pk_fail_errno(errno, "cannot connect an event to its ring buffer");
    return NULL;
}

pk_error *pk_rings_route(const pk_rings *rings, const pk_attachment *attachment)
{
    pk_error *error = NULL;
    for (uint32_t i = 0; !error && i < attachment->handles.count; i++)
        error = pk_rings_route_handle(rings, &attachment->handles.rows[i]);
    return error;
}

static const uint8_t *ring_data(const pk_ring *ring)
{
    return (const uint8_t *)ring->control + ring->control->data_offset;
}

/* Records are made of aligned words, so a word never wraps. */
static const void *word_at(const pk_ring *ring, uint64_t position)
{
    return ring_data(ring) + (position & (ring->size - 1));
}

static void copy_out(const pk_ring *ring, uint64_t position, size_t size, pk_bytes *records)
{
    size_t before_wrap = PK_MIN(size, ring->size - (position & (ring->size - 1)));
    pk_append(records, word_at(ring, position), before_wrap);
    pk_append(records, ring_data(ring), size - before_wrap);
}

/* Such a sample ends in: the size of the copy, the copy, and how much of it was filled. */
static bool take_trimmed(const pk_ring *ring, uint64_t start, size_t size, uint32_t stack_size,
                         pk_bytes *records)
{
    if (size < sizeof(struct perf_event_header) + stack_size + 2 * WORD)
        return false;
    size_t head = size - stack_size - 2 * WORD;
    uint64_t filled = *(const uint64_t *)word_at(ring, start + size - WORD);
    if (*(const uint64_t *)word_at(ring, start + head) != stack_size || !filled ||
        filled > stack_size)
        return false;

    uint64_t kept = (filled + WORD - 1) / WORD * WORD;
    uint32_t first = records->count;
    copy_out(ring, start, head + WORD + kept, records);
    pk_append(records, &filled, WORD);
    memcpy(records->rows + first + head, &kept, WORD);
    ((struct perf_event_header *)(records->rows + first))->size = records->count - first;
    return true;
}

size_t pk_ring_room(const pk_ring *ring)
{
    uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
    return ring->size - (head - ring->control->data_tail);
}

void pk_ring_take(pk_ring *ring, uint32_t stack_size, pk_bytes *records)
{
    uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
    if (pk_ring_room(ring) < UINT16_MAX)
        ring->was_full = true;
    for (uint64_t tail = ring->control->data_tail; tail != head;) {
        const struct perf_event_header *header = word_at(ring, tail);
        size_t size = header->size;
        if (size < sizeof *header || size > head - tail) {
            /* Two CPUs wrote at once, which can happen to the counts of ended threads. */
            size = head - tail;
        } else if (header->type != PERF_RECORD_SAMPLE || !stack_size ||
                   !take_trimmed(ring, tail, size, stack_size, records)) {
            copy_out(ring, tail, size, records);
        }
        tail += size;
        __atomic_store_n(&ring->control->data_tail, tail, __ATOMIC_RELEASE);
    }
}

void pk_rings_clear(pk_rings *rings)
{
    PK_EACH (ring, rings) {
        munmap(ring->control, mapped_size(ring->size));
        close(ring->fd);
    }
    pk_vector_clear(rings);
}
