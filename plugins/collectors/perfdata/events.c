#include "events.h"

#include "base/text.h"
#include "event_names.h"

#include <inttypes.h>

#define SWITCH_TRACEPOINT "sched:sched_switch"
#define BPF_WAIT_EVENT "offcpu-time"

/* Each id was a file descriptor of its recorder, which usually may have a million at most. */
#define ID_LIMIT (UINT64_C(1) << 22)

static pk_error *check_limit(uint64_t count, uint64_t limit, const char *what, uint64_t offset)
{
    if (count <= limit)
        return NULL;
    return pk_fail("offset 0x%" PRIx64 ": it has more than the limit of %s %s", offset,
                   pk_grouped(limit).text, what);
}

pk_error *events_check_count(uint64_t events, uint64_t offset)
{
    return check_limit(events, PK_EVENT_LIMIT, "events", offset);
}

pk_error *events_check_ids(uint64_t ids, uint64_t offset)
{
    return check_limit(ids, ID_LIMIT, "event ids", offset);
}

pk_error *events_add(recording *file, pk_cursor attr, pk_cursor ids)
{
    pk_perf_decoder *decoder = &file->decoder;
    pk_error *error = events_check_count(decoder->streams.count + 1, pk_cursor_offset(&attr));
    if (!error)
        error = events_check_ids(decoder->ids.count + pk_cursor_left(&ids) / sizeof(uint64_t),
                                 pk_cursor_offset(&ids));
    if (error)
        return error;
    uint32_t size = PK_MIN(pk_cursor_left(&attr), sizeof(struct perf_event_attr));
    struct perf_event_attr known = pk_perf_attr_from(attr.next, size);
    uint32_t stream = pk_perf_add_stream(decoder, &known, decoder->streams.count);
    event_details details = {.attr = {pk_arena_copy(&file->arena, attr.next, size), size, 1}};
    while (pk_cursor_left(&ids) >= sizeof(uint64_t)) {
        uint64_t id = pk_cursor_u64(&ids);
        pk_perf_add_id(decoder, stream, id);
        details.first_id = details.first_id ? details.first_id : id;
    }
    pk_push(&file->events->details, details);
    return NULL;
}

pk_error *events_read_attr_record(recording *file, pk_cursor body)
{
    uint32_t size = pk_perf_attr_from(body.next, pk_cursor_left(&body)).size;
    pk_cursor attr = pk_cursor_part(&body, PK_MAX(size, PERF_ATTR_SIZE_VER0));
    return body.failed ? pk_cursor_check(&body, "an event's attr") : events_add(file, attr, body);
}

void events_read_update(recording *file, pk_cursor body)
{
    uint64_t kind = pk_cursor_u64(&body);
    uint64_t id = pk_cursor_u64(&body);
    if (kind == PK_PERF_UPDATE_NAME)
        event_names_set_by_id(file, id, pk_cursor_text(&body));
}

/* It has a config but no type, so it can be trusted only for tracepoints. */
void events_read_type(recording *file, pk_cursor body)
{
    uint64_t config = pk_cursor_u64(&body);
    PK_AUTO_FREE char *name =
        pk_format("%.*s", (int)pk_cursor_left(&body), (const char *)body.next);
    if (strchr(name, ':'))
        event_names_set_by_config(file, PERF_TYPE_TRACEPOINT, config, name);
}

/* Unless the writer vouches for it, only a sample at every switch gives each wait its stack. */
static bool shows_waits(const event_list *events, const struct perf_event_attr *attr,
                        const char *name)
{
    bool is_switch =
        is_software_event(attr, PERF_COUNT_SW_CONTEXT_SWITCHES) ||
        (attr->type == PERF_TYPE_TRACEPOINT && pk_starts_with(name, SWITCH_TRACEPOINT));
    return is_switch && (events->traces_off_cpu || (!attr->freq && attr->sample_period == 1));
}

void events_define(recording *file)
{
    event_list *events = file->events;
    if (events->defined == file->decoder.streams.count)
        return;
    bool wants_waits = events->traces_off_cpu;
    for (uint32_t i = events->defined; i < file->decoder.streams.count; i++)
        wants_waits |= file->decoder.streams.rows[i].attr.context_switch;

    for (; events->defined < file->decoder.streams.count; events->defined++) {
        const struct perf_event_attr *attr = &file->decoder.streams.rows[events->defined].attr;
        event_details *details = &events->details.rows[events->defined];
        pk_event_record event = {.header = PK_RECORD_HEADER(pk_event_record, PK_RECORD_EVENT),
                                 .event = events->defined,
                                 .name =
                                     event_names_choose(file, events->defined, details->first_id)};
        details->is_bpf_wait = is_software_event(attr, PERF_COUNT_SW_BPF_OUTPUT) &&
                               pk_starts_with(event.name, BPF_WAIT_EVENT);
        if (details->is_bpf_wait || is_software_event(attr, PERF_COUNT_SW_CPU_CLOCK) ||
            is_software_event(attr, PERF_COUNT_SW_TASK_CLOCK))
            event.unit = "ns";
        event.header.flags = PK_EVENT_SAMPLED | (attr->exclude_kernel ? PK_EVENT_USER_ONLY : 0);
        if (wants_waits && shows_waits(events, attr, event.name)) {
            event.header.flags |= PK_EVENT_SWITCH_OUT;
            wants_waits = false; /* a second such event would count each wait again */
        }
        if (attr->sample_type & ~PK_PERF_SAMPLE_KNOWN)
            pk_log(file->host, PK_LOG_WARNING,
                   "%s: the samples of %s have fields that are newer than this profkit "
                   "(sample_type 0x%llx), so their addresses and stacks may be missing or wrong",
                   file->path, event.name, attr->sample_type & ~PK_PERF_SAMPLE_KNOWN);
        event.header.origin = details->attr;
        event.header.origin_format = PK_PERF_ATTR_FORMAT;
        recording_add(file, &event.header);
    }
}

void events_clear(event_list *events)
{
    pk_vector_clear(&events->details);
}
