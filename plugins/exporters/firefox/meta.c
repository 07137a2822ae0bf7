#include "meta.h"

#include "export/events.h"
#include "export/replay.h"

/* The viewer upgrades older versions of its formats as it reads them. */
enum {
    PROCESSED_VERSION = 48,
    GECKO_VERSION = 28
};

static cJSON *add_row(cJSON *array)
{
    cJSON *row = cJSON_CreateObject();
    cJSON_AddItemToArray(array, row);
    return row;
}

static void add_text(cJSON *object, const char *key, const char *text)
{
    if (text)
        cJSON_AddItemToObject(object, key, export_json_string(text));
}

static void add_categories(cJSON *meta)
{
    static const char *const categories[CATEGORY_COUNT][2] = {
        {"Other", "grey"},       {"Native", "yellow"}, {"Kernel", "orange"},
        {"Interpreted", "blue"}, {"JIT", "green"},
    };
    cJSON *list = cJSON_AddArrayToObject(meta, "categories");
    for (int i = 0; i < CATEGORY_COUNT; i++) {
        cJSON *row = add_row(list);
        add_text(row, "name", categories[i][0]);
        add_text(row, "color", categories[i][1]);
        cJSON_AddItemToObject(row, "subcategories", cJSON_CreateStringArray(categories[0], 1));
    }
}

static void add_marker_schema(cJSON *meta)
{
    static const char *const places[] = {"marker-chart", "marker-table", "timeline-overview"};
    cJSON *schema = add_row(cJSON_AddArrayToObject(meta, "markerSchema"));
    add_text(schema, "name", WAIT_MARKER);
    cJSON_AddItemToObject(schema, "display", cJSON_CreateStringArray(places, PK_COUNT_OF(places)));
    cJSON_AddArrayToObject(schema, "data");
}

static void add_remark(cJSON *entries, const char *label, const char *text)
{
    cJSON *entry = add_row(entries);
    add_text(entry, "label", label);
    add_text(entry, "format", "string");
    add_text(entry, "value", text);
}

/* The viewer shows these under "Profile Info". */
static void add_remarks(cJSON *meta, const pk_report *report)
{
    cJSON *section = add_row(cJSON_AddArrayToObject(meta, "extra"));
    add_text(section, "label", "profkit");
    cJSON *entries = cJSON_AddArrayToObject(section, "entries");
    PK_EACH_ROW (uint32_t, index, report->shown_events) {
        PK_AUTO_VECTOR pk_scratch text = {0};
        const pk_event *event = pk_report_event(report, *index);
        if (event->flags & PK_EVENT_SAMPLED && replay_takes(report, *index))
            add_remark(entries, "Event", export_event_summary(event, &text));
    }
    PK_EACH_ROW (pk_note, note, report->notes)
        add_remark(entries, note->level <= PK_LOG_WARNING ? "Warning" : "Note", note->text);
}

/* In milliseconds: the shortest mean distance of a track's samples, which sets their width. */
static double interval_of(const track_table *tracks, const pk_report *report)
{
    const pk_event *event = pk_report_event(report, report->main_event);
    if (export_is_time(event) && event->samples && !(event->flags & PK_EVENT_EXACT))
        return milliseconds((double)event->total * event->scale / (double)event->samples);
    double interval = 1;
    PK_EACH (track, tracks) {
        uint32_t last = track->samples.count - 1;
        uint64_t length = track->samples.rows[last].time - track->samples.rows[0].time;
        if (track->key.event == report->main_event && length)
            interval = PK_MIN(interval, milliseconds((double)length / last));
    }
    return interval;
}

static void add_source(cJSON *meta, const pk_source *source)
{
    PK_AUTO_VECTOR pk_scratch command = {0};
    PK_EACH_ROW (const char *, argument, source->command)
        pk_text_append(&command, "%s%s", command.count ? " " : "", *argument);
    add_text(meta, "product", command.count ? pk_base_name(pk_array_text(source->command, 0)) : source->name ?: "profkit");
    add_text(meta, "arguments", command.rows);
    add_text(meta, "oscpu", pk_source_property(source, "os"));
    add_text(meta, "CPUName", pk_source_property(source, "cpu"));
    struct tm date = {0};
    const char *started = pk_source_property(source, "started");
    bool is_dated = started && strptime(started, "%Y-%m-%dT%H:%M:%S", &date);
    cJSON_AddNumberToObject(meta, "startTime", is_dated ? (double)timegm(&date) * 1000 : 0);
}

cJSON *meta_create(const pk_report *report, const track_table *tracks)
{
    cJSON *meta = cJSON_CreateObject();
    cJSON_AddNumberToObject(meta, "version", GECKO_VERSION);
    cJSON_AddNumberToObject(meta, "preprocessedProfileVersion", PROCESSED_VERSION);
    cJSON_AddNumberToObject(meta, "interval", interval_of(tracks, report));
    cJSON_AddNumberToObject(meta, "processType", 0);
    cJSON_AddNumberToObject(meta, "stackwalk", 1);
    add_text(meta, "importedFrom", "profkit");
    /* Without the first, it would send the build ids to Mozilla's server of symbols. */
    static const char *const truths[] = {"symbolicated", "symbolicationNotSupported",
                                         "sourceCodeIsNotOnSearchfox", "usesOnlyOneStackType",
                                         "doesNotUseFrameImplementation"};
    for (size_t i = 0; i < PK_COUNT_OF(truths); i++)
        cJSON_AddTrueToObject(meta, truths[i]);
    cJSON *units = cJSON_AddObjectToObject(meta, "sampleUnits");
    add_text(units, "time", "ms");
    add_text(units, "eventDelay", "ms");
    add_text(units, "threadCPUDelta", "ns");
    add_source(meta, PK_ROW(pk_source, report->sources, 0));
    add_categories(meta);
    add_marker_schema(meta);
    add_remarks(meta, report);
    return meta;
}

cJSON *libs_create(const pk_report *report)
{
    cJSON *libs = cJSON_CreateArray();
    PK_EACH_ROW (const pk_module *, row, report->modules) {
        const pk_module_identity *identity = &(*row)->identity;
        cJSON *lib = add_row(libs);
        add_text(lib, "name", (*row)->name);
        add_text(lib, "debugName", (*row)->name);
        add_text(lib, "path", identity->path);
        add_text(lib, "debugPath", identity->path);
        add_text(lib, "arch", "");
        add_text(lib, "breakpadId", "");
        add_text(lib, "codeId", pk_hex(identity->build_id, identity->build_id_size).text);
    }
    return libs;
}
