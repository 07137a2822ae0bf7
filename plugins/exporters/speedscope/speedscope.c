/* Exporter `speedscope`: one event, as a sampled profile for each thread, in order of time. */
#include "export/events.h"
#include "export/json.h"
#include "export/replay.h"
#include "export/tracks.h"

#include <inttypes.h>
#include <profkit/plugin.h>

/* The viewer's frames are functions: with lines, it would split each at its calls. */
struct function {
    struct {
        const char *name;
        const char *file; /* or else its module */
    } key;
    uint32_t line;
};

struct writer {
    const pk_report *report;
    FILE *stream;
    PK_TABLE(struct function) functions;
    uint32_t *number_of_function; /* + 1; or 0 until it is known */
    pk_indexes stack;
};

static uint32_t number_of(struct writer *writer, const pk_walk *walk)
{
    uint32_t *known = &writer->number_of_function[walk->line->function];
    if (!*known) {
        const char *module = pk_report_module(writer->report, walk->frame->module)->identity.path;
        struct function wanted = {.key = {walk->function->name, walk->line->file ?: module}};
        *known = pk_table_intern(&writer->functions, &wanted.key, NULL) + 1;
        writer->functions.rows[*known - 1].line = walk->line->file ? walk->function->start_line : 0;
    }
    return *known - 1;
}

static void write_stack(struct writer *writer, uint32_t stack)
{
    for (pk_walk walk = pk_walk_start(writer->report, stack); pk_walk_next(&walk);)
        pk_push(&writer->stack, number_of(writer, &walk));
    for (char before = '['; writer->stack.count; before = ',')
        fprintf(writer->stream, "%c%u", before, writer->stack.rows[--writer->stack.count]);
    putc(']', writer->stream);
}

static void write_weight(const struct writer *writer, const pk_event *event, uint64_t weight)
{
    if (event->scale == 1)
        fprintf(writer->stream, "%" PRIu64, weight);
    else
        fprintf(writer->stream, "%.15g", (double)weight * event->scale);
}

static void write_profile(struct writer *writer, const struct track *track)
{
    FILE *stream = writer->stream;
    const pk_event *event = pk_report_event(writer->report, track->key.event);
    PK_AUTO_VECTOR pk_scratch name = {0};
    if (!(track->thread->flags & PK_THREAD_ABSENT))
        pk_text_append(&name, track->key.tid < 0 ? "%s: " : "%s %d: ", track->thread->comm,
                       track->key.tid);
    fputs("{\"type\":\"sampled\",\"name\":", stream);
    export_json_text(stream, export_event_name(event, &name));
    fprintf(stream, ",\"unit\":\"%s\",\"startValue\":0,\"endValue\":",
            export_is_time(event)           ? "nanoseconds"
            : !strcmp(event->unit, "bytes") ? "bytes"
                                            : "none");
    write_weight(writer, event, track->total);
    fputs(",\n\"samples\":[", stream);
    PK_EACH (sample, &track->samples) {
        fputs(sample == track->samples.rows ? "" : ",", stream);
        write_stack(writer, sample->stack);
    }
    fputs("],\n\"weights\":[", stream);
    PK_EACH (sample, &track->samples) {
        fputs(sample == track->samples.rows ? "" : ",", stream);
        write_weight(writer, event, sample->weight);
    }
    fputs("]}", stream);
}

static void write_functions(const struct writer *writer)
{
    PK_EACH (function, &writer->functions) {
        cJSON *row = cJSON_CreateObject();
        cJSON_AddItemToObject(row, "name", export_json_string(function->key.name));
        cJSON_AddItemToObject(row, "file", export_json_string(function->key.file));
        if (function->line)
            cJSON_AddNumberToObject(row, "line", function->line);
        fputs(function == writer->functions.rows ? "\n" : ",\n", writer->stream);
        export_json(writer->stream, row);
    }
}

static void write_file(struct writer *writer, const track_table *tracks, const char *version)
{
    FILE *stream = writer->stream;
    const struct track *heaviest = tracks->rows;
    PK_EACH (track, tracks)
        heaviest = track->total > heaviest->total ? track : heaviest;
    PK_AUTO_VECTOR pk_scratch name = {0};
    fprintf(stream,
            "{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\","
            "\"exporter\":\"profkit %s\",\"activeProfileIndex\":%td,\"name\":",
            version, heaviest - tracks->rows);
    export_json_text(
        stream,
        export_event_summary(pk_report_event(writer->report, writer->report->main_event), &name));
    fputs(",\"profiles\":[", stream);
    PK_EACH (track, tracks) {
        fputs(track == tracks->rows ? "\n" : ",\n", stream);
        write_profile(writer, track);
    }
    fputs("],\n\"shared\":{\"frames\":[", stream);
    write_functions(writer);
    fputs("]}}\n", stream);
}

static pk_error *export_report(void *self, const pk_report *report)
{
    const pk_host *host = self;
    PK_AUTO(tracks_clear) track_table tracks = {0};
    pk_error *error;
    if ((error = replay_check_samples(report)) ||
        (error = tracks_read(&tracks, host, report, report->main_event)))
        return error;
    if (!tracks.count)
        return pk_fail("there are no samples of %s to show, and speedscope opens no empty file",
                       pk_report_event(report, report->main_event)->name);
    export_mention_other_events(host, report);
    struct writer writer = {.report = report, .stream = host->output(host)->stream};
    writer.number_of_function = pk_allocate(report->functions.count, sizeof(uint32_t));
    write_file(&writer, &tracks, host->version);
    pk_table_clear(&writer.functions);
    free(writer.number_of_function);
    pk_vector_clear(&writer.stack);
    return NULL;
}

static const pk_exporter EXPORTER = {
    .size = sizeof(pk_exporter),
    .flags = PK_EXPORTER_NO_ITEMS | PK_EXPORTER_REPLAY,
    .default_output = "profile.speedscope.json",
    .suffix = ".speedscope.json",
    .report = export_report,
};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_EXPORTER,
    .name = "speedscope",
    .summary = "The samples of one event, thread by thread, for speedscope",
    .exporter = &EXPORTER,
};
