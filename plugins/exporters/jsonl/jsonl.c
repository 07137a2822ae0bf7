/* Exporter `jsonl`: every sample in order of time, as one JSON object on a line. */
#include "base/text.h"
#include "export/frame_texts.h"
#include "export/json.h"
#include "export/replay.h"

#include <inttypes.h>
#include <profkit/plugin.h>

#define SEPARATOR ", "

struct lines {
    const pk_report *report;
    struct frame_texts frames;
    char **threads; /* the members that each one gives a sample; NULL until it has had one */
    char **events;
    pk_scratch heading;
};

static void write_frame(const void *context, const pk_frame *frame, FILE *stream)
{
    const pk_report *report = context;
    const pk_module_identity *module = &pk_report_module(report, frame->module)->identity;
    for (uint32_t depth = 0; depth < frame->line_count; depth++) {
        const pk_line *line = pk_frame_line(report, frame, depth);
        fputs("{\"func\": ", stream);
        export_json_text(stream, pk_report_function(report, line->function)->name);
        fputs(", \"dso\": ", stream);
        export_json_text(stream, module->path);
        fputs(", \"file\": ", stream);
        export_json_text(stream, line->file);
        if (line->line)
            fprintf(stream, ", \"line\": %u", line->line);
        else
            fputs(", \"line\": null", stream);
        fputs(depth + 1 < frame->line_count ? ", \"inlined\": true}" SEPARATOR : "}" SEPARATOR,
              stream);
    }
}

static void write_id(FILE *stream, const char *key, int32_t id)
{
    if (id < 0)
        fprintf(stream, "\"%s\": null, ", key);
    else
        fprintf(stream, "\"%s\": %d, ", key, id);
}

static void write_thread(const pk_report *report, uint32_t index, FILE *stream)
{
    const pk_thread *thread = pk_report_thread(report, index);
    write_id(stream, "pid", thread->pid);
    write_id(stream, "tid", thread->tid);
    fputs("\"comm\": ", stream);
    export_json_text(stream, thread->flags & PK_THREAD_ABSENT ? NULL : thread->comm);
    for (uint32_t i = 0; i < thread->labels.count; i++) {
        const pk_label *label = PK_ROW(pk_label, thread->labels, i);
        fputs(i ? ", " : ", \"labels\": {", stream);
        export_json_text(stream, label->key);
        fputs(": ", stream);
        export_json_text(stream, label->value);
    }
    fputs(thread->labels.count ? "}" : "", stream);
}

static void write_event(const pk_report *report, uint32_t index, FILE *stream)
{
    fputs("\"event\": ", stream);
    export_json_text(stream, pk_report_event(report, index)->name);
}

static const char *members_of(const pk_report *report, char **known, uint32_t index,
                              void (*write)(const pk_report *, uint32_t, FILE *))
{
    if (!known[index]) {
        size_t length;
        FILE *stream = open_memstream(&known[index], &length);
        if (stream)
            write(report, index, stream);
        if (!stream || fclose(stream) != 0)
            pk_out_of_memory();
    }
    return known[index];
}

static void add_sample(void *context, const pk_replayed_sample *sample, pk_bytes *out)
{
    struct lines *lines = context;
    const pk_report *report = lines->report;
    if (!replay_takes(report, sample->event))
        return;
    pk_scratch *heading = &lines->heading;
    heading->count = 0;
    pk_text_append(heading, "{\"time_ns\": %" PRIu64 ", %s, %s, \"weight\": %" PRIu64,
                   replay_time(report, sample),
                   members_of(report, lines->threads, sample->thread, write_thread),
                   members_of(report, lines->events, sample->event, write_event), sample->weight);
    if (sample->cpu >= 0)
        pk_text_append(heading, ", \"cpu\": %d", sample->cpu);
    if (sample->samples != 1)
        pk_text_append(heading, ", \"samples\": %" PRIu64, sample->samples);
    if (report->sources.count > 1)
        pk_text_append(heading, ", \"source\": %u", sample->source);
    pk_text_append(heading, ", \"stack\": [");
    pk_append(out, heading->rows, heading->count);
    frame_texts_add_stack(&lines->frames, sample->stack, UINT32_MAX, out);
    out->count -= strlen(SEPARATOR);
    pk_append(out, "]}\n", strlen("]}\n"));
}

static void free_all(char **texts, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        free(texts[i]);
    free(texts);
}

static pk_error *export_report(void *self, const pk_report *report)
{
    pk_error *error = replay_check_times(report);
    if (error)
        return error;
    replay_warn_of_flaws(self, report);
    struct lines lines = {
        .report = report,
        .frames = {.report = report, .write = write_frame, .context = report},
        .threads = pk_allocate(report->threads.count, sizeof(char *)),
        .events = pk_allocate(report->events.count, sizeof(char *)),
    };
    error = replay_write(self, add_sample, &lines);
    frame_texts_deinit(&lines.frames);
    free_all(lines.threads, report->threads.count);
    free_all(lines.events, report->events.count);
    pk_vector_clear(&lines.heading);
    return error;
}

static const pk_exporter EXPORTER = {
    .size = sizeof(pk_exporter),
    .flags =
        PK_EXPORTER_NO_ITEMS | PK_EXPORTER_REPLAY | PK_EXPORTER_LABELS | PK_EXPORTER_MAY_BE_CUT,
    .suffix = ".jsonl",
    .report = export_report,
};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_EXPORTER,
    .name = "jsonl",
    .summary = "Every sample in order of time, as one line of JSON",
    .exporter = &EXPORTER,
};
