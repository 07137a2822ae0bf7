#include "perf_event/ledger.h"

#include "perf_event/plan.h"

/* Where a group's reading has what, in words. */
enum {
    GROUP_ENABLED = 1,
    GROUP_RUNNING = 2,
    GROUP_VALUES = 3
};

static void read_alone(const pk_handle *handle, pk_entry *entry)
{
    struct {
        pk_reading reading;
        uint64_t id;
    } alone;
    if (read(handle->fd, &alone, sizeof alone) == sizeof alone)
        entry->reading = alone.reading;
}

static void read_group(const pk_attachment *counters, uint32_t leader, pk_entry *entries)
{
    size_t room = GROUP_VALUES + counters->requests.count;
    PK_AUTO_FREE uint64_t *words = pk_allocate(room, sizeof *words);
    if (read(counters->handles.rows[leader].fd, words, room * sizeof *words) <= 0)
        return;
    uint32_t end = PK_MIN(leader + counters->requests.count, counters->handles.count);
    const uint64_t *value = words + GROUP_VALUES;
    for (uint32_t i = leader; i < end; i++)
        if (counters->handles.rows[i].leader == leader)
            entries[i].reading = (pk_reading){*value++, words[GROUP_ENABLED], words[GROUP_RUNNING]};
}

void pk_ledger_read(const pk_attachment *counters, pk_entries *entries)
{
    /* A pinned event that has lost its counter reads nothing, and so stays "not counted". */
    entries->count = 0;
    PK_EACH (handle, &counters->handles)
        pk_push(entries, (pk_entry){entries->count, handle->pid, handle->tid, {.enabled = 1}});
    PK_EACH (entry, entries) {
        const pk_handle *handle = &counters->handles.rows[entry->handle];
        if (pk_handle_request(counters, handle)->attr.read_format == PK_LEGACY_FORMAT)
            read_alone(handle, entry);
        else if (handle->leader == entry->handle)
            read_group(counters, entry->handle, entries->rows);
    }
}

static void add(const pk_ledger *ledger, const pk_attachment *counters, pk_entry entry,
                pk_tallies *tallies)
{
    const pk_handle *handle = &counters->handles.rows[entry.handle];
    pk_tally_key key = {.pid = pk_scope_has_pids(ledger->scope) ? entry.pid : -1,
                        .tid = ledger->scope == PK_PER_THREAD ? entry.tid : -1,
                        .cpu = ledger->scope == PK_PER_CPU ? handle->cpu : -1,
                        .event = ledger->first_event + pk_handle_request(counters, handle)->event};
    pk_reading_add(&pk_table_put(tallies, &key, NULL)->sum, entry.reading);
}

static bool takes_turns(const pk_attachment *counters, uint32_t handle)
{
    uint32_t group = pk_handle_request(counters, &counters->handles.rows[handle])->group;
    PK_EACH (request, &counters->requests)
        if (request->group == group && pk_is_hardware(&request->attr))
            return true;
    return false;
}

static void book(const pk_ledger *ledger, const pk_attachment *counters, pk_entry entry,
                 pk_tallies *tallies)
{
    const pk_handle *handles = counters->handles.rows;
    const pk_handle *handle = &handles[entry.handle];
    if (handle->request == ledger->stopwatch) {
        entry.reading = (pk_reading){.enabled = entry.reading.running};
        while (entry.handle-- > 0 && handles[entry.handle].request != ledger->stopwatch)
            if (takes_turns(counters, entry.handle))
                add(ledger, counters, entry, tallies);
    } else if (pk_handle_request(counters, handle)->event != PK_NONE) {
        if (ledger->stopwatch != PK_NONE && handle->tid >= 0)
            entry.reading.enabled = takes_turns(counters, entry.handle) ? 0 : entry.reading.running;
        add(ledger, counters, entry, tallies);
    }
}

void pk_ledger_book(const pk_ledger *ledger, const pk_attachment *counters,
                    const pk_entries *entries, pk_tallies *tallies)
{
    PK_EACH (entry, entries)
        book(ledger, counters, *entry, tallies);
}
