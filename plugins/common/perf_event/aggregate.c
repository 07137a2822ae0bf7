#include "perf_event/aggregate.h"

#include "perf_event/plan.h"

#include <errno.h>

#define READ_TIME_LIMIT (5 * PK_SECOND)

enum {
    NAP_MICROSECONDS = 20
};

static void read_alone(const pk_handle *handle, pk_thread_reading *entry)
{
    struct {
        pk_reading reading;
        uint64_t id;
    } alone;
    if (read(handle->fd, &alone, sizeof alone) == sizeof alone)
        entry->reading = alone.reading;
}

/* While a new or exiting thread has only part of a group, reading that fails with ECHILD. */
static ssize_t read_whole_group(int fd, uint64_t *words, size_t count)
{
    uint64_t deadline = pk_now(CLOCK_MONOTONIC) + READ_TIME_LIMIT;
    ssize_t got;
    while ((got = read(fd, words, count * sizeof *words)) < 0 && errno == ECHILD &&
           pk_now(CLOCK_MONOTONIC) < deadline)
        usleep(NAP_MICROSECONDS);
    return got;
}

static pk_error *read_group(const pk_attachment *counters, uint32_t leader,
                            pk_thread_reading *entries)
{
    size_t room = PK_GROUP_VALUES + counters->requests.count;
    PK_AUTO_FREE uint64_t *words = pk_allocate(room, sizeof *words);
    const pk_handle *handle = &counters->handles.rows[leader];
    ssize_t got = read_whole_group(handle->fd, words, room);
    if (got < 0)
        return pk_fail_errno(errno, "cannot read the group of %s; count its events apart",
                             pk_handle_request(counters, handle)->name);
    if (got == 0)
        return NULL;
    uint32_t end = PK_MIN(leader + counters->requests.count, counters->handles.count);
    const uint64_t *value = words + PK_GROUP_VALUES;
    for (uint32_t i = leader; i < end; i++)
        if (counters->handles.rows[i].leader == leader)
            entries[i].reading =
                (pk_reading){*value++, words[PK_GROUP_ENABLED], words[PK_GROUP_RUNNING]};
    return NULL;
}

pk_error *pk_read_counters(const pk_attachment *counters, pk_thread_readings *entries)
{
    /* A pinned event that has lost its counter reads nothing, and so stays "not counted". */
    entries->count = 0;
    PK_EACH (handle, &counters->handles)
        pk_push(entries,
                (pk_thread_reading){entries->count, handle->pid, handle->tid, {.enabled = 1}});
    PK_EACH (entry, entries) {
        pk_error *error = NULL;
        const pk_handle *handle = &counters->handles.rows[entry->handle];
        if (pk_handle_request(counters, handle)->attr.read_format == PK_SINGLE_FORMAT)
            read_alone(handle, entry);
        else if (handle->leader == entry->handle)
            error = read_group(counters, entry->handle, entries->rows);
        if (error)
            return error;
    }
    return NULL;
}

static void add(const pk_aggregation *aggregation, const pk_attachment *counters,
                pk_thread_reading entry, pk_count_sums *sums)
{
    const pk_handle *handle = &counters->handles.rows[entry.handle];
    pk_count_key key = {.pid = pk_scope_has_pids(aggregation->scope) ? entry.pid : -1,
                        .tid = aggregation->scope == PK_PER_THREAD ? entry.tid : -1,
                        .cpu = aggregation->scope == PK_PER_CPU ? handle->cpu : -1,
                        .event =
                            aggregation->first_event + pk_handle_request(counters, handle)->event};
    pk_reading_add(&pk_table_put(sums, &key, NULL)->sum, entry.reading);
}

static bool may_be_multiplexed(const pk_attachment *counters, uint32_t handle)
{
    uint32_t group = pk_handle_request(counters, &counters->handles.rows[handle])->group;
    PK_EACH (request, &counters->requests)
        if (request->group == group && pk_is_hardware(&request->attr))
            return true;
    return false;
}

static void add_to_sums(const pk_aggregation *aggregation, const pk_attachment *counters,
                        pk_thread_reading entry, pk_count_sums *sums)
{
    const pk_handle *handles = counters->handles.rows;
    const pk_handle *handle = &handles[entry.handle];
    if (handle->request == aggregation->cpu_timer) {
        entry.reading = (pk_reading){.enabled = entry.reading.running};
        while (entry.handle-- > 0 && handles[entry.handle].request != aggregation->cpu_timer)
            if (may_be_multiplexed(counters, entry.handle))
                add(aggregation, counters, entry, sums);
    } else if (pk_handle_request(counters, handle)->event != PK_NONE) {
        if (aggregation->cpu_timer != PK_NONE && handle->tid >= 0)
            entry.reading.enabled =
                may_be_multiplexed(counters, entry.handle) ? 0 : entry.reading.running;
        add(aggregation, counters, entry, sums);
    }
}

void pk_aggregate(const pk_aggregation *aggregation, const pk_attachment *counters,
                  const pk_thread_readings *entries, pk_count_sums *sums)
{
    PK_EACH (entry, entries)
        add_to_sums(aggregation, counters, *entry, sums);
}
