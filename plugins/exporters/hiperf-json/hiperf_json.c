/* Exporter `hiperf-json`: the report that hiperf's report.html reads. */
#include "export/events.h"
#include "export/json.h"
#include "thread.h"

#include <inttypes.h>
#include <profkit/plugin.h>

static const char *property(const pk_source *source, const char *key)
{
    return pk_source_property(source, key) ?: "";
}

static void write_member(FILE *stream, const char *name, const char *text)
{
    fprintf(stream, "\"%s\":", name);
    export_json_text(stream, text ? text : "");
    putc(',', stream);
}

static void write_device(const pk_report *report, FILE *stream)
{
    const pk_source *source =
        report->sources.count ? PK_ROW(pk_source, report->sources, 0) : &(const pk_source){0};
    PK_AUTO_FREE char *type = pk_format("%s %s %s", property(source, "host"),
                                        property(source, "os"), property(source, "arch"));
    PK_AUTO_VECTOR pk_scratch command = {0};
    PK_EACH_ROW (const char *, word, source->command)
        pk_text_append(&command, "%s%s", command.count ? " " : "", *word);
    write_member(stream, "deviceTime", property(source, "started"));
    write_member(stream, "deviceType", type);
    write_member(stream, "osVersion", property(source, "os"));
    write_member(stream, "deviceCommandLine", command.rows);
}

/* A thread that had several names gets the last. */
static void write_names(const pk_report *report, bool of_processes, FILE *stream)
{
    PK_AUTO_TABLE PK_TABLE(struct {
        int32_t key;
        uint32_t thread;
    }) ids = {0};
    PK_EACH_ROW (pk_weight, weight, report->weights) {
        const pk_thread *thread = pk_report_thread(report, weight->thread);
        uint32_t *last =
            &pk_table_put(&ids, of_processes ? &thread->pid : &thread->tid, NULL)->thread;
        *last = PK_MAX(*last, weight->thread);
    }
    fprintf(stream, "\"%sNameMap\":{", of_processes ? "process" : "thread");
    PK_EACH (id, &ids) {
        const pk_thread *thread = pk_report_thread(report, id->thread);
        fprintf(stream, "%s\"%d\":", id == ids.rows ? "" : ",", id->key);
        export_json_text(stream, (of_processes ? thread->process : thread->comm) ?: "");
    }
    fputs("},", stream);
}

static int by_thread(const void *left, const void *right)
{
    const struct thread_weight *a = left, *b = right;
    return PK_COMPARE(a->pid, b->pid) ?: PK_COMPARE(a->tid, b->tid) ?: PK_COMPARE(a->weight, b->weight);
}

/* Writes the process of `first`, and returns where the next begins. */
static const struct thread_weight *write_process(struct symbols *symbols,
                                                 const struct thread_weight *first,
                                                 const struct thread_weight *end, FILE *stream)
{
    uint64_t total = 0;
    const struct thread_weight *next = first;
    fprintf(stream, "{\"pid\":%d,\"threads\":[", first->pid);
    while (next != end && next->pid == first->pid) {
        const struct thread_weight *thread = next;
        for (; next != end && next->pid == thread->pid && next->tid == thread->tid; next++)
            total += next->weight->weight;
        fputs(thread == first ? "" : ",", stream);
        thread_write(symbols, thread, next, stream);
    }
    fprintf(stream, "],\"eventCount\":%" PRIu64 "}", total);
    return next;
}

/* Returns how many samples it has. */
static uint64_t write_event(struct symbols *symbols, uint32_t event, FILE *stream)
{
    const pk_report *report = symbols->report;
    PK_AUTO_VECTOR PK_VECTOR(struct thread_weight) weights = {0};
    uint64_t samples = 0, total = 0;
    PK_EACH_ROW (pk_weight, weight, report->weights) {
        if (weight->event != event)
            continue;
        const pk_thread *thread = pk_report_thread(report, weight->thread);
        pk_push(&weights, (struct thread_weight){thread->pid, thread->tid, weight});
        samples += weight->samples;
        total += weight->weight;
    }
    pk_sort(&weights, by_thread);
    PK_AUTO_VECTOR pk_scratch name = {0};
    putc('{', stream);
    write_member(stream, "eventConfigName",
                 export_event_name(pk_report_event(report, event), &name));
    fprintf(stream, "\"eventCount\":%" PRIu64 ",\"processes\":[", total);
    for (uint32_t done = 0; done < weights.count;) {
        fputs(done ? "," : "", stream);
        done = (uint32_t)(write_process(symbols, weights.rows + done, weights.rows + weights.count,
                                        stream) -
                          weights.rows);
    }
    fputs("]}", stream);
    return samples;
}

static pk_error *write_report(void *self, const pk_report *report)
{
    const pk_host *host = self;
    if (report->comparisons.count)
        return pk_fail("this format cannot hold a diff; pprof and json can");
    FILE *stream = host->output(host)->stream;
    PK_AUTO(symbols_clear) struct symbols symbols = {.report = report};
    putc('{', stream);
    write_device(report, stream);
    write_names(report, true, stream);
    write_names(report, false, stream);
    fputs("\"recordSampleInfo\":[", stream);
    uint64_t samples = 0;
    uint32_t written = 0;
    PK_EACH_ROW (uint32_t, index, report->shown_events) {
        const pk_event *event = pk_report_event(report, *index);
        if (!event->samples)
            continue;
        fputs(written++ ? "," : "", stream);
        uint64_t own = write_event(&symbols, *index, stream);
        samples += event->flags & PK_EVENT_DERIVED ? 0 : own;
        if (event->lost)
            pk_log(host, PK_LOG_WARNING, "hiperf's JSON cannot say that %s lost %s samples",
                   event->name, pk_grouped(event->lost).text);
    }
    fprintf(stream, "],\"totalRecordSamples\":%" PRIu64 ",", samples);
    symbols_write(&symbols, stream);
    fputs("}\n", stream);
    if (!report->weights.count)
        pk_log(host, PK_LOG_WARNING, "hiperf's JSON is empty: it holds samples, and no counts");
    return NULL;
}

static const pk_exporter EXPORTER = {
    .size = sizeof EXPORTER,
    .flags = PK_EXPORTER_NO_ITEMS,
    .default_output = "perf.json",
    .suffix = ".hiperf.json",
    .report = write_report,
};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_EXPORTER,
    .name = "hiperf-json",
    .summary = "hiperf's JSON report, with each thread's functions and call trees",
    .exporter = &EXPORTER,
};
