#include "events.h"

#include "base/text.h"
#include "events/kernel.h"

#include <inttypes.h>

#define SWITCH_TRACEPOINT "sched:sched_switch"
#define BPF_WAIT_EVENT "offcpu-time"

/* Kinds of name_key beyond the types of event, which are 32 bits wide. */
#define BY_ID (UINT64_C(1) << 32)
#define BY_INDEX (UINT64_C(2) << 32)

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

/* ---- Names ---- */

static void set_name(recording *file, name_key key, const char *name)
{
    if (*name)
        pk_table_put(&file->events->names, &key, NULL)->name = recording_keep(file, name);
}

void events_name_id(recording *file, uint64_t id, const char *name)
{
    set_name(file, (name_key){BY_ID, id}, name);
}

void events_name_config(recording *file, uint32_t type, uint64_t config, const char *name)
{
    set_name(file, (name_key){type, config}, name);
}

void events_name_index(recording *file, uint32_t index, const char *name)
{
    set_name(file, (name_key){BY_INDEX, index}, name);
}

void events_read_update(recording *file, pk_cursor body)
{
    uint64_t kind = pk_cursor_u64(&body);
    uint64_t id = pk_cursor_u64(&body);
    if (kind == PK_PERF_UPDATE_NAME)
        events_name_id(file, id, pk_cursor_text(&body));
}

/* It has a config but no type, so it can be trusted only for tracepoints. */
void events_read_type(recording *file, pk_cursor body)
{
    uint64_t config = pk_cursor_u64(&body);
    PK_AUTO_FREE char *name =
        pk_format("%.*s", (int)pk_cursor_left(&body), (const char *)body.next);
    if (strchr(name, ':'))
        events_name_config(file, PERF_TYPE_TRACEPOINT, config, name);
}

static char *given_name(const recording *file, uint32_t stream)
{
    const struct perf_event_attr *attr = &file->decoder.streams.rows[stream].attr;
    const name_key keys[] = {{BY_ID, file->events->details.rows[stream].first_id},
                             {attr->type, attr->config},
                             {BY_INDEX, stream}};
    for (size_t i = 0; i < PK_COUNT_OF(keys); i++) {
        __auto_type given = pk_table_find(&file->events->names, &keys[i]);
        if (given)
            return pk_strdup(given->name);
    }
    const char *scope = attr->exclude_kernel ? ":u" : attr->exclude_user ? ":k" : "";
    pk_short_text generic = pk_generic_event_name(attr->type, attr->config);
    if (*generic.text)
        return pk_format("%s%s", generic.text, scope);
    if (attr->type == PERF_TYPE_RAW)
        return pk_format("r%llx%s", attr->config, scope);
    return pk_format("type%u:config0x%llx", attr->type, attr->config);
}

/*
 * A CPU with several types of core has an event for each. They get one name, so that the host
 * merges them: cpu_atom/cycles/u becomes cycles:u. NULL for any other event.
 */
static char *name_without_core_type(const char *name)
{
    static const char *const cores[] = {"cpu_core/", "cpu_atom/", "cpu_lowpower/", "armv7_",
                                        "armv8_",    "armv9_",    "apple_"};
    const char *open = strchr(name, '/');
    const char *close = strrchr(name, '/');
    for (size_t i = 0; i < PK_COUNT_OF(cores) && open != close && open + 1 != close; i++)
        if (pk_starts_with(name, cores[i]))
            return pk_format("%.*s%s%s", (int)(close - open - 1), open + 1, close[1] ? ":" : "",
                             close + 1);
    return NULL;
}

/* Two events that a file gives the same name are still two, and must not be summed. */
static const char *final_name(recording *file, uint32_t stream)
{
    const struct perf_event_attr *attr = &file->decoder.streams.rows[stream].attr;
    PK_AUTO_FREE char *given = given_name(file, stream);
    PK_AUTO_FREE char *merged = name_without_core_type(given);
    const char *name = merged ? merged : given;

    bool is_generic = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
    uint32_t core_type = is_generic ? attr->config >> PERF_PMU_TYPE_SHIFT : 0;
    PK_AUTO_FREE char *key = pk_format("%u %s", core_type, given);
    pk_pool *taken = &file->events->names_taken;
    uint32_t before = taken->texts.count;
    if (pk_pool_number(taken, key, strlen(key)) == before ||
        is_software_event(attr, PERF_COUNT_SW_DUMMY))
        return recording_keep(file, name);
    PK_AUTO_FREE char *numbered = pk_format("%s#%u", name, stream + 1);
    return recording_keep(file, numbered);
}

/* ---- Definitions ---- */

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
                                 .name = final_name(file, events->defined)};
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
    pk_table_clear(&events->names);
    pk_pool_clear(&events->names_taken);
}
