/*
 * Collector `speedscope`: that viewer's own format. A file has one table of frames, and profiles
 * that are either sampled (stacks with weights) or evented (frames that open and close).
 */
#include "import/amounts.h"
#include "import/collector.h"
#include "import/json.h"

#include <inttypes.h>

typedef struct parser {
    pk_import *import;
    bool has_sums;       /* some profile has no times */
    uint32_t time_event; /* PK_NONE unless a sampled profile measures time */
    /* Of the current profile */
    const cJSON *profile;
    uint64_t unit;             /* in nanoseconds, or 0 if it is not one of time */
    pk_import_sample template; /* its event and thread */
} parser;

static bool recognizes(pk_cursor head)
{
    return (pk_json_head_has(head, "$schema") && strstr((const char *)head.next, "speedscope")) ||
           (pk_json_head_has(head, "shared") && pk_json_head_has(head, "frames")) ||
           (pk_json_head_has(head, "profiles") &&
            (pk_json_head_has(head, "startValue") || pk_json_head_has(head, "endValue")));
}

static void add_frames(pk_import *import, const cJSON *root)
{
    const cJSON *frame = pk_json_rows(import, pk_json_member(root, "shared"), "frames");
    pk_import_set_place(import, "frame");
    for (; frame && !import->error; frame = frame->next, import->position++) {
        if (!cJSON_IsObject(frame))
            pk_import_fail(import, "it must be an object with a \"name\"");
        const char *name = pk_json_text(import, frame, "name");
        pk_symbol symbol = {.name = *name ? name : "(anonymous)",
                            .file = pk_json_text(import, frame, "file"),
                            .line = pk_json_line(frame, "line", 1)};
        pk_import_add_symbol(import, *symbol.file ? symbol.file : "[speedscope]", symbol, 0);
    }
    pk_import_leave_place(import);
}

static uint32_t frame_at(pk_import *import, const cJSON *json)
{
    int64_t index = pk_json_integer(import, json, "a frame's index");
    if (index < 0 || index >= import->frames.count)
        pk_import_fail(import, "there is no frame %" PRId64 " among the %u in \"shared\"", index,
                       import->frames.count);
    return (uint32_t)index;
}

static uint64_t nanoseconds(const parser *self, double value, const char *what)
{
    return pk_json_nanoseconds(self->import, value * (double)self->unit, what);
}

static void add_sample(parser *self, uint32_t stack, double weight)
{
    pk_import_sample sample = self->template;
    sample.stack = stack;
    if (!self->unit || weight < 0) {
        pk_import_add_amount(self->import, sample, weight);
        return;
    }
    sample.weight = nanoseconds(self, weight, "its weight");
    pk_import_add_sample(self->import, sample);
}

static void read_sampled(parser *self, uint32_t number)
{
    pk_import *import = self->import;
    const cJSON *sample = pk_json_rows(import, self->profile, "samples");
    const cJSON *weight = pk_json_rows(import, self->profile, "weights");
    pk_import_set_place(import, "profile %u, sample", number);
    for (; sample && weight && !import->error; import->position++) {
        if (!cJSON_IsArray(sample))
            pk_import_fail(import, "it must be a list of frames");
        uint32_t stack = PK_IMPORT_ROOT;
        for (const cJSON *frame = sample->child; frame; frame = frame->next)
            stack = pk_import_call(import, stack, frame_at(import, frame));
        add_sample(self, stack, pk_json_number(import, weight, "its weight"));
        sample = sample->next;
        weight = weight->next;
    }
    if (sample || weight)
        pk_import_fail(import, "\"samples\" and \"weights\" differ in length");
}

/* The stack was on top from one value to the other. Both count from the file's earliest. */
static void add_interval(parser *self, uint32_t stack, double from, double to)
{
    if (stack == PK_IMPORT_ROOT)
        return;
    if (!self->unit) {
        add_sample(self, stack, to - from);
        return;
    }
    pk_import_sample sample = self->template;
    sample.stack = stack;
    sample.time = nanoseconds(self, from, "its time");
    sample.weight = nanoseconds(self, to, "its time") - sample.time;
    self->import->duration = PK_MAX(self->import->duration, sample.time + sample.weight);
    pk_import_add_sample(self->import, sample);
}

static uint32_t close_frame(pk_import *import, uint32_t stack, uint32_t frame)
{
    if (stack != PK_IMPORT_ROOT && import->nodes.rows[stack].key.frame == frame)
        return import->nodes.rows[stack].key.parent;
    pk_import_fail(import, "it closes frame %u, which is not the innermost open one", frame);
    return PK_IMPORT_ROOT;
}

static void read_evented(parser *self, uint32_t number, double origin)
{
    pk_import *import = self->import;
    double end = pk_json_number_or_0(self->import, self->profile, "endValue") - origin;
    const cJSON *event = pk_json_rows(import, self->profile, "events");
    uint32_t stack = PK_IMPORT_ROOT;
    double previous = 0;
    pk_import_set_place(import, "profile %u, event", number);
    for (; event && !import->error; event = event->next, import->position++) {
        double at = pk_json_number(import, pk_json_member(event, "at"), "\"at\"") - origin;
        if (at < previous)
            pk_import_fail(import, "it is earlier than the event before it; sort them by \"at\"");
        add_interval(self, stack, previous, at);
        previous = at;
        uint32_t frame = frame_at(import, pk_json_member(event, "frame"));
        const char *type = pk_json_text(import, event, "type");
        if (strcmp(type, "O") == 0)
            stack = pk_import_call(import, stack, frame);
        else if (strcmp(type, "C") == 0)
            stack = close_frame(import, stack, frame);
        else
            pk_import_fail(import, "its \"type\" must be \"O\" or \"C\"");
    }
    if (stack == PK_IMPORT_ROOT || import->error)
        return;
    add_interval(self, stack, previous, PK_MAX(end, previous));
    if (!import->amounts_only)
        pk_log(import->host, PK_LOG_WARNING,
               "%s: some frames are never closed, so they last until the end of their profile",
               import->path);
}

static void choose_profile(parser *self, const cJSON *profile, uint32_t number)
{
    pk_import_set_place(self->import, "profile");
    self->import->position = number;
    self->profile = profile;
    self->unit = pk_import_time_unit(pk_json_text(self->import, profile, "unit"));
}

static bool is_of_type(const parser *self, const char *type)
{
    return strcmp(pk_json_text(self->import, self->profile, "type"), type) == 0;
}

/* The current profile's start, or its first event if that is earlier. */
static double start_of(const parser *self)
{
    const cJSON *events = pk_json_member(self->profile, "events");
    const cJSON *first = pk_json_member(events ? events->child : NULL, "at");
    double start = pk_json_number_or_0(self->import, self->profile, "startValue");
    return cJSON_IsNumber(first) ? PK_MIN(start, first->valuedouble) : start;
}

/* In nanoseconds. The threads of a file share one clock. */
static double earliest_time(parser *self, const cJSON *profile)
{
    double earliest = 0;
    bool is_first = true;
    for (uint32_t number = 0; profile; profile = profile->next, number++) {
        choose_profile(self, profile, number);
        if (!self->unit || !is_of_type(self, "evented"))
            continue;
        double start = start_of(self) * (double)self->unit;
        earliest = is_first ? start : PK_MIN(earliest, start);
        is_first = false;
    }
    return earliest;
}

/* Evented profiles do not say how they were measured, so they are taken to be free of noise. */
static uint32_t event_of(parser *self, bool is_evented)
{
    pk_import *import = self->import;
    const char *unit = pk_json_text(import, self->profile, "unit");
    bool is_bytes = strcmp(unit, "bytes") == 0;
    if (!self->unit && !is_bytes && strcmp(unit, "none") != 0)
        pk_import_fail(import, "its \"unit\" must be none, bytes, nanoseconds, microseconds, "
                               "milliseconds or seconds");
    uint32_t event = self->unit ? pk_import_add_event(import, "time", "ns", PK_EVENT_EXACT)
                     : is_bytes ? pk_import_add_event(import, "bytes", "bytes", PK_EVENT_EXACT)
                                : pk_import_add_event(import, "samples", "count", PK_EVENT_EXACT);
    if (!is_evented)
        import->events.rows[event].record.header.flags &= ~(uint32_t)PK_EVENT_EXACT;
    return event;
}

static void read_profile(parser *self, uint32_t number, double earliest)
{
    pk_import *import = self->import;
    bool is_evented = is_of_type(self, "evented");
    if (!is_evented && !is_of_type(self, "sampled"))
        pk_import_fail(import, "its \"type\" must be \"sampled\" or \"evented\"");
    self->template.event = event_of(self, is_evented);
    self->has_sums |= !is_evented || !self->unit;
    double start = start_of(self);
    double origin = is_evented && self->unit ? PK_MIN(earliest / (double)self->unit, start) : start;
    double length = pk_json_number_or_0(self->import, self->profile, "endValue") - origin;
    uint64_t duration = self->unit ? nanoseconds(self, PK_MAX(length, 0), "its length") : 0;
    import->duration = PK_MAX(import->duration, duration);
    if (is_evented)
        read_evented(self, number, origin);
    else
        read_sampled(self, number);
    if (!is_evented && self->unit)
        self->time_event = self->template.event;
}

static uint32_t thread_of(const parser *self, uint32_t number)
{
    const char *name = pk_json_text(self->import, self->profile, "name");
    PK_AUTO_FREE char *stand_in = pk_format("profile %u", number);
    return pk_import_add_thread(
        self->import, (pk_import_thread){
                          .name = *name ? name : stand_in, .pid = -1, .tid = -1, .number = number});
}

static void parse(pk_import *import, pk_cursor content)
{
    PK_AUTO_JSON cJSON *root = pk_json_parse(import, content);
    parser self = {.import = import, .time_event = PK_NONE};
    add_frames(import, root);
    const cJSON *profile = pk_json_rows(import, root, "profiles");
    if (!profile)
        pk_import_fail(import, "it has no profiles");
    bool has_threads = profile && profile->next;
    double earliest = earliest_time(&self, profile);
    for (uint32_t number = 0; profile && !import->error; profile = profile->next, number++) {
        choose_profile(&self, profile, number);
        self.template.thread = has_threads ? thread_of(&self, number) : 0;
        read_profile(&self, number, earliest);
    }
    import->is_timed = !self.has_sums;
    /* A writer may have summed the samples of each stack. */
    if (self.time_event != PK_NONE)
        pk_import_count_periods(import, self.time_event);
}

static const pk_import_format FORMAT = {.size_limit = PK_JSON_SIZE_LIMIT,
                                        .is_text = true,
                                        .has_amounts = true,
                                        .recognizes = recognizes,
                                        .parse = parse};

PK_IMPORT_PLUGIN(FORMAT, "speedscope", "speedscope's JSON",
                 "Sampled and evented profiles in speedscope's format");
