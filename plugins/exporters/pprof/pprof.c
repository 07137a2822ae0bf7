/* Exporter `pprof`: a gzipped profile.proto with every event, already symbolized. */
#include "code.h"
#include "samples.h"

#include "base/system.h"
#include "protobuf/message.h"

#include <profkit/plugin.h>

/* Takes the text. */
static void add_comment(pprof_writer *writer, char *text)
{
    WRITER_ADD_ONE(writer, comment, writer_text(writer, text));
    free(text);
}

static void comment_on_event(pprof_writer *writer, const pk_event *event)
{
    if (event->status != PK_MEASURED)
        add_comment(writer, pk_format("%s: not %s", event->name,
                                      event->status == PK_NOT_SUPPORTED ? "supported" : "counted"));
    if (event->flags & PK_EVENT_SIMULATED)
        add_comment(writer, pk_format("%s: simulated", event->name));
    if (event->flags & PK_EVENT_APPROXIMATE)
        add_comment(writer, pk_format("%s: approximate", event->name));
    if (event->scale != 0 && event->scale != 1)
        add_comment(writer, pk_format("%s: one is %g %s", event->name, event->scale, event->unit));
    if (event->lost)
        add_comment(writer,
                    pk_format("%s: %s samples lost", event->name, pk_grouped(event->lost).text));
}

static void write_comments(pprof_writer *writer, const pk_report *report)
{
    if (report->sources.count == 1) {
        const pk_source *source = PK_ROW(pk_source, report->sources, 0);
        pk_arena arena = {0};
        if (source->command.count)
            add_comment(writer, pk_format("Command: %s", pk_message_command(&arena, source)));
        pk_arena_clear(&arena);
        PK_EACH_ROW (pk_property, property, source->properties)
            if (property->flags & PK_PROPERTY_LABEL)
                add_comment(writer, pk_format("Label: %s=%s", property->key, property->value));
    }
    PK_EACH_ROW (uint32_t, index, report->shown_events)
        comment_on_event(writer, pk_report_event(report, *index));
    PK_EACH_ROW (pk_note, note, report->notes)
        add_comment(writer, pk_strdup(note->text));
}

/* Since the epoch, or 0 if unknown. */
static int64_t start_of(const pk_source *source)
{
    const char *started = pk_source_property(source, "started");
    struct tm parts = {0};
    int64_t time;
    if (!started || !strptime(started, "%Y-%m-%dT%H:%M:%SZ", &parts) ||
        __builtin_mul_overflow(timegm(&parts), PK_SECOND, &time))
        return 0;
    return time;
}

static void write_times(pprof_writer *writer, const pk_report *report)
{
    pprof_profile part = PPROF_INIT(PROFILE);
    uint64_t duration = 0;
    PK_EACH_ROW (pk_source, source, report->sources) {
        int64_t start = start_of(source);
        if (start && (!part.time_nanos || start < part.time_nanos))
            part.time_nanos = start;
        duration += source->duration;
    }
    part.duration_nanos = (int64_t)duration;
    writer_add(writer, &part);
}

static pk_error *write_report(void *self, const pk_report *report)
{
    const pk_host *host = self;
    if (!report->weights.count && !report->counters.count)
        pk_log(host, PK_LOG_WARNING, "the pprof profile is empty: it has no samples or counts");
    pprof_writer writer;
    pk_error *error = writer_open(&writer, host->output(host)->stream);
    if (error)
        return error;
    PK_AUTO_TABLE location_table locations = {0};
    write_samples(&writer, report, &locations);
    write_code(&writer, report, &locations);
    write_times(&writer, report);
    write_comments(&writer, report);
    writer_close(&writer);
    return NULL;
}

static const pk_exporter exporter = {
    .size = sizeof exporter,
    .flags = PK_EXPORTER_BINARY | PK_EXPORTER_NO_ITEMS,
    .default_output = "profile.pb.gz",
    .suffix = ".pb.gz",
    .report = write_report,
};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_EXPORTER,
    .name = "pprof",
    .summary = "A gzipped protobuf profile for pprof",
    .exporter = &exporter,
};
