/* Exporter `backtrack`: a flight recorder. It keeps the recent past, and saves that when asked. */
#include "base/system.h"
#include "base/text.h"
#include "tasks.h"

#include <profkit/plugin.h>
#include <unistd.h>

/* Records that are later than a request can come before it is served. */
#define SLACK (2 * PK_SECOND)

struct recorder {
    const pk_host *host;
    uint64_t window;
    size_t size_limit;
    uint32_t saved;

    struct queue definitions;
    struct queue recent;
    struct tasks tasks;
    bool was_observing;      /* at the first of `recent` */
    uint64_t squeezed_until; /* the time of the last record that gave way to the size limit */
    uint64_t started_at;     /* the time of the first span */
    uint64_t last_end;       /* of a span */
};

static void forget_first(struct recorder *self)
{
    struct entry *entry = queue_take(&self->recent);
    if (entry->record->kind == PK_RECORD_SPAN)
        self->was_observing = !(entry->record->flags & PK_SPAN_END);
    tasks_apply(&self->tasks, entry);
}

static void forget_before(struct recorder *self, uint64_t time)
{
    while (self->recent.first && self->recent.first->record->time < time)
        forget_first(self);
}

static void keep_timed(struct recorder *self, const pk_record *record)
{
    queue_add(&self->recent, record);
    if (record->kind == PK_RECORD_SPAN && record->flags & PK_SPAN_END)
        self->last_end = record->time;
    else if (record->kind == PK_RECORD_SPAN && !self->started_at)
        self->started_at = record->time;
    /* During a pause nothing ages, so that what led up to it can still be saved. */
    if (record->kind == PK_RECORD_SAMPLE && record->time > self->window + SLACK)
        forget_before(self, record->time - self->window - SLACK);
    while (self->recent.size > self->size_limit) {
        self->squeezed_until = self->recent.first->record->time;
        forget_first(self);
    }
}

static void forget_all(struct recorder *self)
{
    queue_clear(&self->definitions);
    queue_clear(&self->recent);
    tasks_deinit(&self->tasks);
    self->was_observing = false;
    self->started_at = self->last_end = 0;
}

static pk_error *take_records(void *instance, pk_array batch)
{
    struct recorder *self = instance;
    for (uint32_t i = 0; i < batch.count; i++) {
        const pk_record *record = pk_batch_record(batch, i);
        if (record->kind == PK_RECORD_SOURCE && !(record->flags & PK_SOURCE_LIVE))
            return pk_fail_usage(
                NULL, "it is for live runs; to cut a recording, use --time with -f perfdata");
        if (record->kind == PK_RECORD_SOURCE)
            forget_all(self);
        /* Names come from the report, and counts are of the whole run. */
        if (record->kind == PK_RECORD_NAMES || record->kind == PK_RECORD_COUNT ||
            record->kind == PK_RECORD_OPAQUE ||
            (record->kind == PK_RECORD_MODULE && !((const pk_module_record *)record)->image.count))
            continue;
        if (record->kind >= PK_RECORD_SPAN)
            keep_timed(self, record);
        else
            queue_add(&self->definitions, record);
    }
    return NULL;
}

/* perf.data becomes perf-20260131T093000.123Z.data. */
static char *new_path(const char *output)
{
    const char *name = pk_base_name(output), *dot = strrchr(name, '.');
    int stem = (int)((dot && dot != name ? dot : name + strlen(name)) - output);
    for (uint64_t now = pk_now(CLOCK_REALTIME) / PK_MILLISECOND;; now++) {
        char date[32];
        strftime(date, sizeof date, "%Y%m%dT%H%M%S",
                 gmtime_r(&(time_t){(time_t)(now / 1000)}, &(struct tm){0}));
        char *path =
            pk_format("%.*s-%s.%03uZ%s", stem, output, date, (unsigned)(now % 1000), output + stem);
        if (access(path, F_OK) != 0)
            return path;
        free(path);
    }
}

static void write_definitions(const struct recorder *self, uint64_t begin, writer *out)
{
    for (const struct entry *entry = self->definitions.first; entry; entry = entry->next) {
        const pk_property_record *property = (const pk_property_record *)entry->record;
        struct tm date = {0};
        if (entry->record->kind != PK_RECORD_PROPERTY || entry->record->flags ||
            strcmp(property->key, "started") != 0 ||
            !strptime(property->value, "%Y-%m-%dT%H:%M:%S", &date)) {
            writer_add(out, entry->record);
            continue;
        }
        pk_short_text later =
            pk_utc_text(timegm(&date) + (time_t)((begin - self->started_at) / PK_SECOND));
        writer_add(out, &(pk_property_record){property->header, property->key, later.text}.header);
    }
}

static pk_error *write_recent(const struct recorder *self, uint64_t begin, writer *out)
{
    write_definitions(self, begin, out);
    tasks_write(&self->tasks, begin, out);
    if (self->was_observing) {
        pk_span_record span = PK_RECORD_HEADER(pk_span_record, PK_RECORD_SPAN);
        span.time = begin;
        writer_add(out, &span);
        tasks_write_sleepers(&self->tasks, begin, out);
    }
    pk_error *error = NULL;
    for (const struct entry *entry = self->recent.first;
         entry && entry->record->time <= self->last_end && !error; entry = entry->next) {
        write_kept(out, entry->record);
        error = writer_is_full(out) ? writer_flush(out) : NULL;
    }
    return error;
}

static pk_error *save(void *instance, const pk_report *report)
{
    struct recorder *self = instance;
    const pk_host *host = self->host;
    if (!self->last_end)
        return pk_fail("nothing has been observed yet, so there is nothing to save");
    uint64_t wanted =
        PK_MAX(self->last_end - PK_MIN(self->window, self->last_end), self->started_at);
    uint64_t begin = PK_MIN(PK_MAX(wanted, self->squeezed_until), self->last_end);
    if (begin > self->started_at)
        forget_before(self, begin);

    PK_AUTO_FREE char *path = new_path(host->output(host)->path);
    const pk_output *output;
    pk_error *error = host->open_output(host, path, &output);
    if (error)
        return error;
    PK_AUTO(writer_deinit) writer out = {.host = host};
    writer_begin(&out, output, pk_option_integer(host, "compress"));
    if ((error = write_recent(self, begin, &out)))
        return error;
    if (begin > wanted) {
        PK_AUTO_FREE char *text = pk_format(
            "only the last %s fitted in the flight recorder's %s; --max-size gives it more",
            pk_duration((double)(self->last_end - begin)).text,
            pk_byte_size(self->size_limit).text);
        writer_add(&out, &(pk_note_chunk){PK_RECORD_HEADER(pk_note_chunk, PK_CHUNK_NOTE),
                                          PK_LOG_WARNING, text}
                              .header);
        pk_log(host, PK_LOG_HINT, "%s", text);
    }
    self->saved++;
    return writer_finish(&out, report);
}

static pk_error *finish(void *instance, const pk_report *report)
{
    struct recorder *self = instance;
    if (pk_option_integer(self->host, "save-at-exit"))
        return save(self, report);
    if (!self->saved && pk_option_integer(self->host, "remind"))
        pk_log(self->host, PK_LOG_HINT,
               "nothing was saved; SIGUSR2, `profkit control SOCKET output` and --save-at-exit "
               "each save the last %s",
               pk_duration((double)self->window).text);
    return NULL;
}

static pk_error *begin(void *instance)
{
    const pk_host *host = ((struct recorder *)instance)->host;
    const char *path = host->output(host)->path, *name = pk_base_name(path);
    if (strcmp(path, "-") == 0 || !*name)
        return pk_fail_usage(NULL, "it writes a new file each time, so its output must be a file's "
                                   "name, to which it adds the time");
    /* The moment that is worth saving is too late to find out. */
    PK_AUTO_FREE char *folder = pk_format("%.*s.", (int)(name - path), path);
    return access(folder, W_OK | X_OK) == 0
               ? NULL
               : pk_fail_errno(errno, "cannot write beside '%s'", path);
}

static pk_error *create(const pk_host *host, void **instance)
{
    struct recorder *self = *instance = PK_NEW(struct recorder);
    self->host = self->tasks.host = host;
    self->window = (uint64_t)pk_option_integer(host, "window");
    self->size_limit = (size_t)pk_option_integer(host, "max-size");
    return NULL;
}

static void destroy(void *instance)
{
    forget_all(instance);
    free(instance);
}

/* clang-format off */
static const pk_option OPTIONS[] = {
    {.name = "window", .type = PK_OPTION_DURATION, .default_value = "10s", .minimum = PK_MILLISECOND,
     .maximum = 86400 * PK_SECOND, .help = "How much of the past to keep"},
    {.name = "max-size", .type = PK_OPTION_SIZE, .default_value = "256M", .minimum = 64 << 10,
     .maximum = INT64_MAX, .help = "Keep less of the past if it would take more memory than this"},
    {.name = "compress", .type = PK_OPTION_BOOL, .letter = 'z', .help = "Compress the files with zstd"},
    {.name = "save-at-exit", .type = PK_OPTION_BOOL, .help = "Also save when the run ends"},
    {.name = "remind", .type = PK_OPTION_BOOL, .default_value = "true",
     .help = "If nothing was saved, say at the end how to save"},
};
/* clang-format on */

static const pk_exporter EXPORTER = {
    .size = sizeof(pk_exporter),
    .flags = PK_EXPORTER_BINARY | PK_EXPORTER_RECORDING | PK_EXPORTER_OWN_FILES |
             PK_EXPORTER_EDGES | PK_EXPORTER_NO_ITEMS | PK_EXPORTER_KEYS_ONLY |
             PK_EXPORTER_NO_STACKS,
    .default_output = "perf.data",
    .begin = begin,
    .records = take_records,
    .report = finish,
    .save = save,
};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_EXPORTER,
    .name = "backtrack",
    .summary = "A flight recorder: keeps the recent past, and saves it as a recording when asked",
    .options = PK_ARRAY(OPTIONS),
    .create = create,
    .destroy = destroy,
    .exporter = &EXPORTER,
};
