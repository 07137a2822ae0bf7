/* Exporter `perfetto`: the samples of one event, and the states of threads, as a native trace. */
#include "export/events.h"
#include "export/replay.h"
#include "packet.h"
#include "stacks.h"
#include "threads.h"

#include <profkit/plugin.h>

enum cpu_mode {
    MODE_KERNEL = 1,
    MODE_USER = 2
};

struct trace {
    const pk_report *report;
    struct stacks stacks;
    struct threads threads;
    PK_TABLE(struct {
        uint32_t key;
        uint64_t total;
    }) cpus;
    /* Sources follow each other, since their clocks have nothing in common. */
    uint32_t source;
    uint64_t source_start;
    uint64_t last_time;
};

static void add_perf_sample(struct trace *trace, const pk_replayed_sample *sample, uint64_t time,
                            pk_bytes *out)
{
    const pk_report *report = trace->report;
    const struct thread *thread = threads_describe(&trace->threads, sample, out);
    const pk_frame *leaf = pk_report_frame(report, pk_report_node(report, sample->stack)->frame);
    uint32_t kind = pk_report_module(report, leaf->module)->identity.kind;
    MESSAGE(PerfSample, PERF_SAMPLE, message);
    SET(message, cpu, PK_MAX(sample->cpu, 0));
    SET(message, pid, thread->key.pid);
    SET(message, tid, thread->key.tid);
    SET(message, cpu_mode,
        kind == PK_MODULE_KERNEL || kind == PK_MODULE_KERNEL_MODULE ? MODE_KERNEL : MODE_USER);
    SET(message, timebase_count,
        pk_table_put(&trace->cpus, &message.cpu, NULL)->total += sample->weight);
    SET(message, callstack_iid, stacks_intern(&trace->stacks, sample->stack, out));
    MESSAGE(TracePacket, TRACE_PACKET, packet);
    SET(packet, timestamp, time);
    packet.perf_sample = &message;
    packet_add(&packet, out);
}

static void add_sample(void *context, const pk_replayed_sample *sample, pk_bytes *out)
{
    struct trace *trace = context;
    const pk_report *report = trace->report;
    if (sample->source != trace->source)
        trace->source_start = trace->last_time;
    trace->source = sample->source;
    uint64_t time = trace->source_start + replay_time(report, sample);
    bool is_interval = sample->flags & PK_SAMPLE_INTERVAL;
    bool is_main = sample->event == report->main_event;
    trace->last_time = PK_MAX(trace->last_time, time + (is_interval ? sample->weight : 0));
    if (is_interval &&
        (is_main || !(pk_report_event(report, sample->event)->flags & PK_EVENT_EXTENDS_PREVIOUS)))
        threads_add_wait(&trace->threads, sample, time,
                         stacks_intern(&trace->stacks, sample->stack, out), out);
    else if (is_main)
        add_perf_sample(trace, sample, time, out);
}

static void write_start(const pk_event *event, FILE *stream)
{
    PK_AUTO_VECTOR pk_bytes out = {0};
    PK_AUTO(pk_arena_clear) pk_arena arena = {0};
    MESSAGE(Timebase, TIMEBASE, timebase);
    MESSAGE(PerfSampleDefaults, PERF_SAMPLE_DEFAULTS, of_samples);
    MESSAGE(TracePacketDefaults, TRACE_PACKET_DEFAULTS, defaults);
    MESSAGE(TracePacket, TRACE_PACKET, first);
    timebase.name = pk_message_event_name(&arena, event);
    of_samples.timebase = &timebase;
    defaults.perf_sample_defaults = &of_samples;
    first.trace_packet_defaults = &defaults;
    SET(first, sequence_flags, SEQUENCE_BEGINS);
    packet_add(&first, &out);
    if (event->lost) {
        MESSAGE(PerfSample, PERF_SAMPLE, loss);
        MESSAGE(TracePacket, TRACE_PACKET, packet);
        SET(loss, kernel_records_lost, event->lost);
        SET(packet, timestamp, 0);
        packet.perf_sample = &loss;
        packet_add(&packet, &out);
    }
    fwrite(out.rows, 1, out.count, stream);
}

static pk_error *export_report(void *self, const pk_report *report)
{
    const pk_host *host = self;
    pk_error *error = replay_check_times(report);
    if (error)
        return error;
    export_mention_other_events(host, report);
    write_start(pk_report_event(report, report->main_event), host->output(host)->stream);
    struct trace trace = {.report = report, .stacks.report = report, .threads.report = report};
    error = replay_write(host, add_sample, &trace);
    stacks_deinit(&trace.stacks);
    pk_table_clear(&trace.threads.all);
    pk_table_clear(&trace.cpus);
    return error;
}

static const pk_exporter EXPORTER = {
    .size = sizeof(pk_exporter),
    .flags = PK_EXPORTER_NO_ITEMS | PK_EXPORTER_REPLAY | PK_EXPORTER_BINARY | PK_EXPORTER_PARTS,
    .default_output = "profile.pftrace",
    .suffix = ".pftrace",
    .report = export_report,
};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_EXPORTER,
    .name = "perfetto",
    .summary = "The samples of one event and the states of threads, for Perfetto",
    .exporter = &EXPORTER,
};
