#include "perf_event/quiet.h"

#include "perf_data/fields.h"

enum {
    /* Records that could have waited, in one interval. */
    BUSY = 1000,
    CALM = 200,
    LARGEST_RING = 4 << 20,
    SMALLEST_RING = 256 << 10
};

#define INTERVAL (250 * PK_MILLISECOND)

static bool add_ring(pk_drain *drain, int32_t cpu)
{
    PK_EACH (ring, &drain->quiet)
        if (ring->cpu == cpu)
            return true;
    PK_AUTO_VECTOR pk_rings added = {0};
    for (size_t size = LARGEST_RING; size >= SMALLEST_RING && !added.count; size /= 2)
        pk_rings_add(&added, (pk_ring_shape){size, size, drain->clock}, &(pk_ids){&cpu, 1, 1});
    pthread_mutex_lock(&drain->lock);
    pk_append(&drain->quiet, added.rows, added.count);
    pthread_mutex_unlock(&drain->lock);
    return added.count > 0;
}

/* A tracker that cannot be moved stays where it is, which only costs time. */
static bool route(const pk_rings *rings, const pk_handle *handle)
{
    pk_error *error = pk_rings_route_handle(rings, handle);
    pk_error_destroy(error);
    return !error;
}

static const pk_handle *make_quiet(pk_drain *drain, const pk_attachment *tracker, uint64_t id)
{
    PK_EACH (handle, &tracker->handles) {
        if (pk_handle_id(handle) != id || !add_ring(drain, handle->cpu))
            continue;
        drain->quiet_trackers++;
        if (route(&drain->quiet, handle))
            return handle;
        drain->quiet_trackers--;
    }
    return NULL;
}

static void end_interval(pk_quieting *quieting, pk_drain *drain)
{
    PK_EACH (row, &quieting->trackers) {
        if (row->quiet && row->records < CALM && route(&drain->tracking, row->quiet)) {
            row->quiet = NULL;
            drain->quiet_trackers--;
        }
        row->records = 0;
    }
}

/* The drain must hear at once of a mapped file, and a new process is about to map some. */
static bool can_wait(const struct perf_event_header *header)
{
    pk_cursor body = pk_cursor_over(header + 1, header->size - sizeof *header, 0);
    if (header->type == PERF_RECORD_MMAP2)
        return !pk_perf_read_mmap(&body, *header).inode;
    if (header->type != PERF_RECORD_FORK && header->type != PERF_RECORD_EXIT)
        return false;
    uint32_t pid = pk_cursor_u32(&body);
    pk_cursor_u32(&body); /* the parent */
    uint32_t tid = pk_cursor_u32(&body);
    return tid != pid;
}

void pk_quieting_update(pk_quieting *quieting, pk_drain *drain, const pk_attachment *tracker,
                        const pk_bytes *records)
{
    PK_EACH_TAKEN(header, records)
    {
        if (!can_wait(header))
            continue;
        const uint64_t *id = (const uint64_t *)header + header->size / sizeof *id - 1;
        __auto_type row = pk_table_put(&quieting->trackers, id, NULL);
        if (++row->records == BUSY && !row->quiet)
            row->quiet = make_quiet(drain, tracker, *id);
    }
    uint64_t now = pk_now(CLOCK_MONOTONIC);
    if (now - quieting->counted_since >= INTERVAL) {
        end_interval(quieting, drain);
        quieting->counted_since = now;
    }
}
