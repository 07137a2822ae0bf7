/*
 * Reads the perf.data files of profkit, Linux perf, simpleperf and hiperf, one after another.
 *
 * Each file of this folder uses only those before it:
 *
 *     input, walker, sized_string    bytes, and the records in them
 *     recording                      what the others share, and the way to the host
 *     event_names, events            the events that a recording defines
 *     facts, files                   its machine and command, and the files that were mapped
 *     losses, offcpu, deferred       records that need more than decoding
 *     symbol_maps                    the names of JIT code that simpleperf saves
 *     tracing, simpleperf, hiperf    what particular writers add
 *     chunks                         what profkit adds
 *     sections, header               the parts of a file around its records
 *     records                        which of the above gets which record
 *     reader, collector              one recording, and all of them
 */
#include "base/text.h"
#include "fields/fields.h"
#include "perf_data/recognize.h"
#include "reader.h"

#include <dirent.h>
#include <errno.h>
#include <profkit/plugin.h>
#include <sys/stat.h>

#define DEFAULT_INPUT "perf.data"

typedef struct listed_file {
    char *path;
    uint64_t size;
    bool in_folder; /* the user did not name it, so it may fail without stopping the others */
} listed_file;

typedef struct collector {
    const pk_host *host;
    PK_VECTOR(listed_file) files;
    uint32_t next;
    reader *current;
    uint64_t bytes_done; /* in the files before the current one */
    uint64_t bytes_total;
    uint32_t sources;
    uint32_t foreign_files; /* in folders */
    const char *first_foreign;
} collector;

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

/* profkit gives these names to the recording that a run replaced, and to one that failed. */
static bool is_replaced(const collector *self, const char *path)
{
    if (!pk_option_integer(self->host, "skip-replaced") ||
        (!pk_ends_with(path, ".old") && !pk_ends_with(path, ".partial")))
        return false;
    PK_AUTO_FREE char *current = pk_format("%.*s", (int)(strrchr(path, '.') - path), path);
    if (access(current, F_OK) != 0)
        return false;
    pk_log(self->host, PK_LOG_NOTICE, "%s is left out, and %s counts in its place", path, current);
    return true;
}

/* Links to files are followed. Links to folders are not, since they could count a file twice. */
static pk_error *list_folder(collector *self, const char *folder)
{
    PK_AUTO_FREE struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_visible, versionsort);
    if (count < 0)
        return pk_fail_errno(errno, "%s", folder);
    for (int i = 0; i < count; i++) {
        PK_AUTO_FREE struct dirent *entry = entries[i];
        PK_AUTO_FREE char *path =
            pk_format("%s%s%s", folder, pk_ends_with(folder, "/") ? "" : "/", entry->d_name);
        struct stat status;
        pk_error *error = NULL;
        if (is_replaced(self, path))
            continue;
        if (stat(path, &status) == 0 && (S_ISREG(status.st_mode) || pk_perf_is_folder(path)))
            pk_push(&self->files, (listed_file){PK_TAKE(path), status.st_size, true});
        else if (lstat(path, &status) == 0 && S_ISDIR(status.st_mode))
            error = list_folder(self, path);
        if (error)
            pk_log(self->host, PK_LOG_WARNING, "a folder is left out: %s", error->message);
        pk_error_destroy(error);
    }
    return NULL;
}

static pk_error *list_input(collector *self, const char *path)
{
    struct stat status;
    if ((strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &status) : stat(path, &status)) != 0) {
        if (errno == ENOENT && !self->host->option(self->host, "inputs")->given)
            return pk_fail("there is no " DEFAULT_INPUT " here: make one with `profkit record`, "
                           "or name a recording with -i");
        return pk_fail_errno(errno, "%s", path);
    }
    if (!S_ISDIR(status.st_mode) || pk_perf_is_folder(path)) {
        pk_push(&self->files, (listed_file){pk_strdup(path), status.st_size, false});
        return NULL;
    }
    uint32_t before = self->files.count;
    pk_error *error = list_folder(self, path);
    return error || self->files.count > before ? error
                                               : pk_fail("%s: the folder holds no recording", path);
}

static pk_error *open_inputs(void *instance, const pk_target *target)
{
    (void)target;
    collector *self = instance;
    pk_array inputs = pk_option_list(self->host, "inputs");
    pk_error *error = NULL;
    for (uint32_t i = 0; i < inputs.count && !error; i++)
        error = list_input(self, pk_array_text(inputs, i));
    PK_EACH (file, &self->files)
        self->bytes_total += file->size;
    return error;
}

static pk_error *read_some(collector *self, const char *path, bool *finished)
{
    if (!self->current) {
        self->current =
            reader_create(self->host, path, pk_option_integer(self->host, "unwind-again"));
        return reader_open(self->current);
    }
    uint64_t done = self->bytes_done + reader_position(self->current);
    self->host->progress(self->host, "reading", done,
                         done <= self->bytes_total ? self->bytes_total : 0);
    return reader_read(self->current, finished);
}

static void leave_out(collector *self, const char *path, const pk_error *error)
{
    if (!reader_is_foreign(self->current))
        pk_log(self->host, PK_LOG_WARNING, "%s %s is left out: %s",
               reader_has_begun(self->current) ? "the rest of" : "the file", path, error->message);
    else if (self->foreign_files++ == 0)
        self->first_foreign = path;
}

static pk_error *conclude(const collector *self)
{
    if (self->foreign_files)
        pk_log(self->host, PK_LOG_NOTICE,
               "passed over %s file(s) that are not recordings, such as %s",
               pk_grouped(self->foreign_files).text, self->first_foreign);
    return self->sources ? NULL : pk_fail("none of the files is a recording that can be read");
}

static pk_error *read_inputs(void *instance, uint32_t *all_finished)
{
    collector *self = instance;
    *all_finished = self->next == self->files.count;
    if (*all_finished)
        return conclude(self);
    const listed_file *file = &self->files.rows[self->next];
    bool finished = false;
    pk_error *error = read_some(self, file->path, &finished);
    if (error && (!file->in_folder || reader_host_failed(self->current)))
        return pk_error_wrap(error, "%s", file->path);
    if (error)
        leave_out(self, file->path, error);
    if (error || finished) {
        self->sources += reader_has_begun(self->current);
        self->bytes_done += file->size;
        self->next++;
        reader_destroy(PK_TAKE(self->current));
    }
    pk_error_destroy(error);
    return NULL;
}

static pk_error *create(const pk_host *host, void **instance)
{
    if (pk_option_list(host, "inputs").count == 0)
        return pk_fail_usage("inputs", "name at least one recording");
    collector *self = PK_NEW(collector);
    self->host = host;
    *instance = self;
    return NULL;
}

static void destroy(void *instance)
{
    collector *self = instance;
    reader_destroy(self->current);
    PK_EACH (file, &self->files)
        free(file->path);
    pk_vector_clear(&self->files);
    free(self);
}

static uint32_t recognizes(pk_array first_bytes)
{
    return pk_perf_is_recording(first_bytes.rows, first_bytes.count);
}

static const pk_option options[] = {
    {.name = "inputs",
     .type = PK_OPTION_TEXTS,
     .letter = 'i',
     .default_value = DEFAULT_INPUT,
     .help = "A recording, a folder of recordings, or - for standard input; several are merged"},
    {.name = "unwind-again",
     .type = PK_OPTION_BOOL,
     .help = "Unwind the copies that `record --keep-stacks` kept, in place of the saved stacks"},
    {.name = "skip-replaced",
     .type = PK_OPTION_BOOL,
     .help = "In a folder, leave out NAME.old and NAME.partial beside NAME, as diff does"},
    PK_FIELDS_OPTION,
};

static const pk_file_reader file_reader = {
    .size = sizeof file_reader,
    .recognizes = recognizes,
    .format = "perf.data by profkit, Linux perf, simpleperf or hiperf"};

/* As perf, simpleperf and hiperf spell them, and as Arm's manuals do. */
static const pk_event_alias alias_rows[] = {
    {"cycles", "cpu-cycles,cpu_cycles,hw-cpu-cycles"},
    {"l1i-refill", "l1i_cache_refill,L1-icache-load-misses,raw-l1-icache-refill"},
    {"l1d-refill", "l1d_cache_refill,L1-dcache-load-misses,raw-l1-dcache-refill"},
    {"l2i-refill", "l2i_cache_refill"},
    {"l2d-refill", "l2d_cache_refill,raw-l2-dcache-refill"},
};
static const pk_event_aliases aliases = {.size = sizeof aliases, .aliases = PK_ARRAY(alias_rows)};

static const pk_extension extensions[] = {{PK_FILE_READER, &file_reader},
                                          {PK_EVENT_ALIASES, &aliases}};
static const pk_collector calls = {.size = sizeof calls, .open = open_inputs, .read = read_inputs};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_COLLECTOR,
    .name = "perfdata",
    .summary = "Recordings by profkit, Linux perf, simpleperf and hiperf",
    .options = PK_ARRAY(options),
    .extensions = PK_ARRAY(extensions),
    .create = create,
    .destroy = destroy,
    .collector = &calls,
};
