#include "thread.h"

#include "export/events.h"
#include "meta.h"
#include "tables.h"

enum {
    RESOURCE_LIBRARY = 1,
    PHASE_INTERVAL = 1
};

/* A table is an object of columns, and each column is an array. */
#define COLUMN(stream, name, table, row, ...)                 \
    do {                                                      \
        fputs(",\"" name "\":[", stream);                     \
        PK_EACH (row, table) {                                \
            fputs((row) == (table)->rows ? "" : ",", stream); \
            __VA_ARGS__;                                      \
        }                                                     \
        putc(']', stream);                                    \
    } while (0)
#define INDEXES(stream, name, table, field) \
    COLUMN(stream, name, table, row, write_index(stream, row->field))
#define SAME(stream, name, table, value) COLUMN(stream, name, table, row, fputs(value, stream))

static void write_index(FILE *stream, uint32_t index)
{
    if (index == PK_NONE)
        fputs("null", stream);
    else
        fprintf(stream, "%u", index);
}

static void write_time(FILE *stream, double nanoseconds)
{
    fprintf(stream, "%.6f", milliseconds(nanoseconds));
}

/* Ends the table before it, if there is one. */
static void begin_table(FILE *stream, const char *end, const char *name, uint32_t length)
{
    fprintf(stream, "%s,\n\"%s\":{\"length\":%u", end, name, length);
}

static void write_samples(FILE *stream, struct tables *tables, const struct track *track)
{
    const pk_event *event = pk_report_event(tables->report, track->key.event);
    bool is_time = export_is_time(event);
    begin_table(stream, "", "samples", track->samples.count);
    fprintf(stream, ",\"weightType\":\"%s\"",
            is_time                         ? "tracing-ms"
            : !strcmp(event->unit, "bytes") ? "bytes"
                                            : "samples");
    COLUMN(stream, "stack", &track->samples, row,
           write_index(stream, tables_stack(tables, row->stack)));
    COLUMN(stream, "time", &track->samples, row, write_time(stream, (double)row->time));
    double scale = is_time ? milliseconds(event->scale) : event->scale;
    COLUMN(stream, "weight", &track->samples, row,
           fprintf(stream, "%.15g", (double)row->weight * scale));
    /* It sets the height of the track's graph, so that time without samples shows as idle. */
    if (is_time)
        COLUMN(stream, "threadCPUDelta", &track->samples, row,
               fprintf(stream, "%.0f",
                       row->flags & PK_SAMPLE_INTERVAL ? 0 : (double)row->weight * event->scale));
}

/* A sample is an instant to the viewer, so each wait is a marker too, which has a length. */
static void write_markers(FILE *stream, struct tables *tables, const struct track *track)
{
    PK_AUTO_VECTOR PK_VECTOR(struct track_sample) waits = {0};
    PK_EACH (sample, &track->samples)
        if (sample->flags & PK_SAMPLE_INTERVAL)
            pk_push(&waits, *sample);
    const char *name = pk_report_event(tables->report, track->key.event)->name;
    begin_table(stream, "}", "markers", waits.count);
    COLUMN(stream, "name", &waits, row,
           write_index(
               stream,
               tables_string(tables, row->flags & PK_SAMPLE_SUM ? "short waits, summed" : name)));
    COLUMN(stream, "startTime", &waits, row, write_time(stream, (double)row->time));
    COLUMN(stream, "endTime", &waits, row,
           write_time(stream, (double)row->time + (double)row->weight));
    COLUMN(stream, "phase", &waits, row, write_index(stream, PHASE_INTERVAL));
    COLUMN(stream, "category", &waits, row, write_index(stream, CATEGORY_OTHER));
    COLUMN(stream, "data", &waits, row,
           fprintf(stream, "{\"type\":\"" WAIT_MARKER "\",\"cause\":{\"stack\":%u}}",
                   tables_stack(tables, row->stack)));
}

static void write_stacks(FILE *stream, const struct tables *tables)
{
    begin_table(stream, "}", "stackTable", tables->stacks.count);
    INDEXES(stream, "prefix", &tables->stacks, key.prefix);
    INDEXES(stream, "frame", &tables->stacks, key.frame);
    INDEXES(stream, "category", &tables->stacks, category);
    SAME(stream, "subcategory", &tables->stacks, "0");

    begin_table(stream, "}", "frameTable", tables->frames.count);
    INDEXES(stream, "func", &tables->frames, func);
    INDEXES(stream, "line", &tables->frames, line);
    INDEXES(stream, "inlineDepth", &tables->frames, inline_depth);
    INDEXES(stream, "category", &tables->frames, category);
    SAME(stream, "subcategory", &tables->frames, "0");
    SAME(stream, "address", &tables->frames, "-1");
    SAME(stream, "column", &tables->frames, "null");
    SAME(stream, "nativeSymbol", &tables->frames, "null");
    SAME(stream, "innerWindowID", &tables->frames, "null");
    SAME(stream, "implementation", &tables->frames, "null");
}

static void write_names(FILE *stream, const struct tables *tables)
{
    begin_table(stream, "}", "funcTable", tables->funcs.count);
    INDEXES(stream, "name", &tables->funcs, key.name);
    INDEXES(stream, "resource", &tables->funcs, key.resource);
    INDEXES(stream, "fileName", &tables->funcs, file);
    INDEXES(stream, "lineNumber", &tables->funcs, line);
    SAME(stream, "columnNumber", &tables->funcs, "null");
    SAME(stream, "isJS", &tables->funcs, "false");
    SAME(stream, "relevantForJS", &tables->funcs, "false");

    begin_table(stream, "}", "resourceTable", tables->resources.count);
    INDEXES(stream, "lib", &tables->resources, key);
    INDEXES(stream, "name", &tables->resources, name);
    COLUMN(stream, "type", &tables->resources, row, write_index(stream, RESOURCE_LIBRARY));
    SAME(stream, "host", &tables->resources, "null");

    begin_table(stream, "}", "nativeSymbols", 0);
    fputs(",\"libIndex\":[],\"address\":[],\"name\":[],\"functionSize\":[]}", stream);
    COLUMN(stream, "stringArray", &tables->strings, row, export_json_text(stream, row->key));
}

static void write_identity(FILE *stream, const pk_report *report, const struct track *track,
                           uint32_t namesakes)
{
    const pk_event *event = pk_report_event(report, track->key.event);
    PK_AUTO_VECTOR pk_scratch name = {0};
    pk_text_append(&name, "%s", track->thread->comm);
    /* The viewer calls any count "samples", so only time on a CPU goes without its event's name. */
    if (!export_is_time(event) || event->flags & (PK_EVENT_DERIVED | PK_EVENT_SIMULATED) ||
        track->key.event != report->main_event) {
        pk_text_append(&name, ": ");
        export_event_name(event, &name);
    }
    fputs("{\"name\":", stream);
    export_json_text(stream, name.rows);
    fputs(",\"processName\":", stream);
    export_json_text(stream, track->thread->process);
    fprintf(stream, track->key.source ? ",\"pid\":\"%d.%u\"" : ",\"pid\":\"%d\"",
            PK_MAX(track->key.pid, 0), track->key.source);
    fprintf(stream, namesakes ? ",\"tid\":\"%d.%u\"" : ",\"tid\":\"%d\"", PK_MAX(track->key.tid, 0),
            namesakes);
    fprintf(stream,
            ",\"isMainThread\":%s,\"processType\":\"default\",\"processStartupTime\":0,"
            "\"processShutdownTime\":null,\"registerTime\":0,\"unregisterTime\":null,"
            "\"pausedRanges\":[],\"showMarkersInTimeline\":true",
            track->key.pid == track->key.tid && !namesakes ? "true" : "false");
}

void thread_write(FILE *stream, const pk_report *report, const struct track *track,
                  uint32_t namesakes)
{
    PK_AUTO(tables_deinit) struct tables tables = {.report = report};
    write_identity(stream, report, track, namesakes);
    write_samples(stream, &tables, track);
    write_markers(stream, &tables, track);
    write_stacks(stream, &tables);
    write_names(stream, &tables);
    putc('}', stream);
}
