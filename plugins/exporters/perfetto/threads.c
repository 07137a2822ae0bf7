#include "threads.h"

#include "packet.h"

enum slice_edge {
    SLICE_BEGIN = 1,
    SLICE_END = 2
};

enum track_kind {
    TRACK_PROCESS = 1,
    TRACK_THREAD,
    TRACK_SUMS
};

static uint64_t uuid_of(const struct threads *threads, const struct thread *thread,
                        enum track_kind kind)
{
    uint32_t id =
        kind == TRACK_PROCESS ? (uint32_t)thread->key.pid : (uint32_t)(thread - threads->all.rows);
    return (uint64_t)id << 2 | kind;
}

static void describe(const struct threads *threads, const struct thread *thread,
                     enum track_kind kind, pk_bytes *out)
{
    PK_AUTO(pk_arena_clear) pk_arena arena = {0};
    MESSAGE(TrackDescriptor, TRACK_DESCRIPTOR, track);
    MESSAGE(ProcessDescriptor, PROCESS_DESCRIPTOR, of_process);
    MESSAGE(ThreadDescriptor, THREAD_DESCRIPTOR, of_thread);
    SET(track, uuid, uuid_of(threads, thread, kind));
    if (kind == TRACK_PROCESS) {
        SET(of_process, pid, thread->key.pid);
        of_process.process_name = pk_message_text(&arena, thread->process);
        track.process = &of_process;
    } else if (kind == TRACK_THREAD) {
        SET(of_thread, pid, thread->key.pid);
        SET(of_thread, tid, thread->key.tid);
        of_thread.thread_name = pk_message_text(&arena, thread->comm);
        track.thread = &of_thread;
    } else {
        SET(track, parent_uuid, uuid_of(threads, thread, TRACK_THREAD));
        track.name = "Short waits, summed";
    }
    MESSAGE(TracePacket, TRACE_PACKET, packet);
    packet.track_descriptor = &track;
    packet_add(&packet, out);
}

struct thread *threads_describe(struct threads *threads, const pk_replayed_sample *sample,
                                pk_bytes *out)
{
    const pk_thread *row = pk_report_thread(threads->report, sample->thread);
    /* Id 0 is the idle task to Perfetto, so a thread without an id gets one that Linux never gives.
     */
    struct thread wanted = {.key = {row->pid < 0 ? INT32_MAX : row->pid,
                                    row->tid < 0 ? INT32_MAX - (int32_t)sample->thread : row->tid}};
    struct thread *thread = pk_table_put(&threads->all, &wanted.key, NULL);
    if (thread->source != sample->source)
        thread->waited_until = 0;
    thread->source = sample->source;
    if (thread->comm != row->comm || thread->process != row->process) {
        thread->comm = row->comm;
        thread->process = row->process;
        describe(threads, thread, TRACK_PROCESS, out);
        describe(threads, thread, TRACK_THREAD, out);
    }
    return thread;
}

struct slice {
    uint64_t track;
    const char *name;
    uint64_t begin;
    uint64_t end;
    uint64_t callstack; /* or 0 */
};

static void add_slice(struct slice slice, pk_bytes *out)
{
    for (uint32_t edge = SLICE_BEGIN; edge <= SLICE_END; edge++) {
        MESSAGE(TrackEvent, TRACK_EVENT, event);
        SET(event, type, edge);
        SET(event, track_uuid, slice.track);
        event.name = edge == SLICE_BEGIN ? (char *)slice.name : NULL;
        if (edge == SLICE_BEGIN && slice.callstack)
            SET(event, callstack_iid, slice.callstack);
        MESSAGE(TracePacket, TRACE_PACKET, packet);
        SET(packet, timestamp, edge == SLICE_BEGIN ? slice.begin : slice.end);
        packet.track_event = &event;
        packet_add(&packet, out);
    }
}

/* Only then was a thread running between two of its waits. */
static bool has_every_wait(const pk_report *report, const pk_replayed_sample *sample)
{
    const pk_source *source = PK_ROW(pk_source, report->sources, sample->source);
    return !(report->view->flags & PK_VIEW_FILTERED) && !pk_source_property(source, "filtered") &&
           source->duration >= source->end - source->start &&
           !(pk_report_event(report, sample->event)->flags & PK_EVENT_PART);
}

void threads_add_wait(struct threads *threads, const pk_replayed_sample *sample, uint64_t time,
                      uint64_t callstack, pk_bytes *out)
{
    struct thread *thread = threads_describe(threads, sample, out);
    bool is_part = pk_report_event(threads->report, sample->event)->flags & PK_EVENT_PART;
    bool is_sum = sample->flags & PK_SAMPLE_SUM;
    /* Slices must nest, and a sum may overlap a long wait. */
    uint64_t track = uuid_of(threads, thread, is_sum ? TRACK_SUMS : TRACK_THREAD);
    if (is_sum && !thread->has_sums)
        describe(threads, thread, TRACK_SUMS, out);
    thread->has_sums |= is_sum;
    if (!is_sum && thread->waited_until && time > thread->waited_until &&
        has_every_wait(threads->report, sample))
        add_slice((struct slice){track, "Running", thread->waited_until, time, 0}, out);
    add_slice((struct slice){track, is_part ? "Runnable" : "Waiting", time, time + sample->weight,
                             callstack},
              out);
    if (!is_sum)
        thread->waited_until = time + sample->weight;
}
