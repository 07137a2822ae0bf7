#include "perf_writer/writer.h"

#include "base/text.h"

#define TRAILER_ID 1 /* that of the first stream */

void write_chunk(writer *out, const pk_record *record)
{
    if (!pk_chunk_write(&out->file.records, record, container_is_pipe(&out->file)))
        pk_log(out->host, PK_LOG_WARNING,
               "a record of kind %u is not saved: it is over %s, or of a kind that recordings "
               "cannot hold",
               record->kind, pk_byte_size(PK_CHUNK_LIMIT).text);
}

/* ---- Events ---- */

/* What perf needs to name an event that did not come from it. */
static struct perf_event_attr made_up_attr(const char *unit)
{
    bool is_time = pk_same_text(unit, "ns");
    return (struct perf_event_attr){.type = is_time ? PERF_TYPE_SOFTWARE : PERF_TYPE_RAW,
                                    .config = is_time ? PERF_COUNT_SW_CPU_CLOCK : 0,
                                    .sample_period = 1,
                                    .sample_type = PERF_SAMPLE_CALLCHAIN};
}

/* Keeps what was measured, and describes the layout that is written in place of the kernel's. */
static struct perf_event_attr attr_as_written(const writer *out, struct perf_event_attr attr)
{
    const uint64_t copies = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    uint64_t had = attr.sample_type;
    bool had_call_stack = attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK;
    bool keeps_copies = out->keeps_stacks && (had & copies) == copies;
    bool has_branches = had & PERF_SAMPLE_BRANCH_STACK && !had_call_stack;
    /* perf2bolt cannot read branches that come with a call chain, so those stacks go to chunks. */
    bool has_stacks =
        (had & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER) || had_call_stack) && !has_branches;

    attr.size = ATTR_SIZE;
    memset((char *)&attr + ATTR_SIZE, 0, sizeof attr - ATTR_SIZE);
    attr.sample_type = STAMP_FIELDS | PERF_SAMPLE_IP | PERF_SAMPLE_PERIOD |
                       (had & (PERF_SAMPLE_ADDR | PERF_SAMPLE_RAW)) |
                       (has_stacks ? PERF_SAMPLE_CALLCHAIN : 0) |
                       (has_branches ? PERF_SAMPLE_BRANCH_STACK : 0) | (keeps_copies ? copies : 0);
    attr.branch_sample_type &= has_branches ? PERF_SAMPLE_BRANCH_HW_INDEX - 1 : 0;
    attr.sample_regs_user = keeps_copies ? attr.sample_regs_user : 0;
    attr.exclude_callchain_user = keeps_copies;
    attr.sample_regs_intr = attr.sample_max_stack = 0;
    attr.read_format = PERF_FORMAT_ID;
    attr.sample_id_all = 1;
    return attr;
}

static const stream *add_stream(writer *out, uint32_t event, const char *name,
                                struct perf_event_attr attr)
{
    description *about = &out->file.about;
    /* perf refuses a tracepoint without its format, and crashes on one without its data. */
    bool is_decodable = attr.sample_type & PERF_SAMPLE_RAW && out->live && out->file.size == 0;
    if (attr.type == PERF_TYPE_TRACEPOINT &&
        !(is_decodable && tracing_add(&about->tracepoints, name, attr.config)))
        attr.type = PERF_TYPE_RAW;
    uint64_t id = TRAILER_ID + about->streams.count;
    if (event != PK_NONE) {
        pk_fill(&out->stream_of_event, event + 1);
        out->stream_of_event.rows[event] = about->streams.count + 1;
    }
    return pk_push(&about->streams, (stream){attr, id, pk_intern(&about->texts, name)});
}

static void write_stream(writer *out, uint32_t event, const stream *written)
{
    pk_stream_chunk chunk = {PK_RECORD_HEADER(pk_stream_chunk, PK_CHUNK_STREAM),
                             written->id,
                             event,
                             {&written->attr, ATTR_SIZE, 1}};
    write_chunk(out, &chunk.header);
}

static const stream *find_stream(const writer *out, uint32_t event)
{
    uint32_t number = event < out->stream_of_event.count ? out->stream_of_event.rows[event] : 0;
    return number ? &out->file.about.streams.rows[number - 1] : NULL;
}

const stream *stream_of(writer *out, uint32_t event)
{
    const stream *found = find_stream(out, event);
    if (found)
        return found;
    struct perf_event_attr attr = made_up_attr("ns");
    attr.config = PERF_COUNT_SW_DUMMY;
    found = add_stream(out, event, "dummy", attr_as_written(out, attr));
    write_stream(out, event, found);
    return found;
}

void ensure_stream(writer *out)
{
    if (out->file.about.streams.count == 0)
        stream_of(out, PK_NONE);
}

static void write_event(writer *out, const pk_event_record *event)
{
    const pk_record *header = &event->header;
    /* perf has no use for derived samples, which come out of order, so they get no stream. */
    if (header->flags & PK_EVENT_DERIVED) {
        pk_table_put(&out->derived_events, &event->event, NULL);
    } else if (header->flags & PK_EVENT_SAMPLED) {
        struct perf_event_attr attr =
            attr_as_written(out, pk_same_text(header->origin_format, PK_PERF_ATTR_FORMAT)
                                     ? pk_perf_attr_from(header->origin.rows, header->origin.count)
                                     : made_up_attr(event->unit));
        /* Each source and each type of core defines the event again. */
        const stream *known = find_stream(out, event->event);
        if (!known || known->attr.sample_type != attr.sample_type ||
            known->attr.sample_regs_user != attr.sample_regs_user)
            known = add_stream(out, event->event, event->name, attr);
        write_stream(out, event->event, known);
    }
    write_chunk(out, header);
}

/* Each source of the file numbers its frames from 0, and has equal ones only once. */
static void write_frame(writer *out, pk_frame_record frame)
{
    bool added;
    frame.frame = pk_table_intern(&out->frames, &frame.frame, &added);
    if (added)
        write_chunk(out, &frame.header);
}

/* ---- The kernel's records ---- */

static size_t begin_sideband(writer *out, uint32_t type, uint16_t misc)
{
    ensure_stream(out);
    return begin_record(&out->file.records, type, misc);
}

void put_thread(pk_bytes *bytes, const pk_record *record)
{
    put_u32(bytes, record->pid);
    put_u32(bytes, record->tid);
}

void end_sideband(pk_bytes *bytes, size_t start, const pk_record *record)
{
    put_thread(bytes, record);
    put_u64(bytes, record->time);
    put_u64(bytes, (uint32_t)record->cpu);
    put_u64(bytes, TRAILER_ID);
    end_record(bytes, start);
}

static void write_thread_name(writer *out, const pk_thread_name_record *named)
{
    pk_bytes *bytes = &out->file.records;
    size_t start =
        begin_sideband(out, PERF_RECORD_COMM,
                       named->header.flags & PK_THREAD_EXEC ? PERF_RECORD_MISC_COMM_EXEC : 0);
    put_thread(bytes, &named->header);
    put_name(bytes, named->name);
    end_sideband(bytes, start, &named->header);
}

static void write_fork_or_exit(writer *out, const pk_record *record)
{
    const pk_fork_record *fork =
        record->kind == PK_RECORD_FORK ? (const pk_fork_record *)record : NULL;
    bool existed = fork && record->flags & PK_FORK_EXISTING;
    pk_bytes *bytes = &out->file.records;
    size_t start = begin_sideband(out, fork ? PERF_RECORD_FORK : PERF_RECORD_EXIT,
                                  existed ? PERF_RECORD_MISC_FORK_EXEC : 0);
    put_u32(bytes, record->pid);
    put_u32(bytes, fork ? fork->parent_pid : record->pid);
    put_u32(bytes, record->tid);
    put_u32(bytes, fork ? fork->parent_tid : record->pid);
    put_u64(bytes, PK_MAX(record->time, 1)); /* here, 0 would mark a fork that is made up */
    end_sideband(bytes, start, record);
}

static void write_switch(writer *out, const pk_record *record)
{
    uint16_t misc = (record->flags & PK_SWITCH_OUT ? PERF_RECORD_MISC_SWITCH_OUT : 0) |
                    (record->flags & PK_SWITCH_PREEMPTED ? PERF_RECORD_MISC_SWITCH_OUT_PREEMPT : 0);
    end_sideband(&out->file.records, begin_sideband(out, PERF_RECORD_SWITCH, misc), record);
}

static void write_loss(writer *out, const pk_loss_record *loss)
{
    const stream *losing = find_stream(out, loss->event);
    if (!losing) {
        write_chunk(out, &loss->header);
        return;
    }
    pk_bytes *bytes = &out->file.records;
    size_t start = begin_record(bytes, PERF_RECORD_LOST, 0);
    put_u64(bytes, losing->id);
    put_u64(bytes, loss->lost);
    end_sideband(bytes, start, &loss->header);
}

static void write_throttle(writer *out, const pk_throttle_record *throttle)
{
    uint64_t id = stream_of(out, throttle->event)->id;
    pk_bytes *bytes = &out->file.records;
    size_t start = begin_record(bytes, PERF_RECORD_THROTTLE, 0);
    put_u64(bytes, throttle->header.time);
    put_u64(bytes, id);
    put_u64(bytes, id);
    end_sideband(bytes, start, &throttle->header);
}

void write_record(writer *out, const pk_record *record)
{
    sections_observe(&out->file.about, record);
    switch (record->kind) {
    case PK_RECORD_SOURCE:
        out->live = record->flags & PK_SOURCE_LIVE;
        pk_table_clear(&out->frames);
        out->last_frames.count = 0;
        pk_table_clear(&out->derived_events);
        write_chunk(out, record);
        break;
    case PK_RECORD_EVENT:
        write_event(out, (const pk_event_record *)record);
        break;
    case PK_RECORD_FRAME:
        write_frame(out, *(const pk_frame_record *)record);
        break;
    case PK_RECORD_MODULE:
        if (((const pk_module_record *)record)->image.count)
            write_chunk(out, record);
        break;
    case PK_RECORD_NAMES: /* those that are needed are written at the end */
    case PK_RECORD_OPAQUE:
        break;
    case PK_RECORD_MAPPING:
        write_mapping(out, (const pk_mapping_record *)record);
        break;
    case PK_RECORD_THREAD_NAME:
        write_thread_name(out, (const pk_thread_name_record *)record);
        break;
    case PK_RECORD_FORK:
    case PK_RECORD_EXIT:
        write_fork_or_exit(out, record);
        break;
    case PK_RECORD_SWITCH:
        write_switch(out, record);
        break;
    case PK_RECORD_LOSS:
        write_loss(out, (const pk_loss_record *)record);
        break;
    case PK_RECORD_THROTTLE:
        write_throttle(out, (const pk_throttle_record *)record);
        break;
    default:
        write_chunk(out, record);
    }
}
