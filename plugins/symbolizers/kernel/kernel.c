/* The symbolizer `kernel`: names from kallsyms, if that is of the kernel that was profiled. */
#include "kallsyms.h"

#include "base/system.h"
#include "elf/demangle.h"
#include "elf/search.h"

#include <errno.h>
#include <fcntl.h>
#include <profkit/plugin.h>
#include <pthread.h>

#define RUNNING_LIST "/proc/kallsyms"
#define COPY_AGAIN "copy " RUNNING_LIST " as root"

typedef struct symbolizer {
    const pk_host *host;
    FILE *running_file; /* kept open, to read on from where the last lookup stopped */
    kallsyms running;
    bool samples_live_kernel;
    bool is_own_recording; /* of the current source. It brings the names that it needs */
    bool reading_ahead;
    pthread_t reader;
} symbolizer;

static FILE *open_list(const symbolizer *self, const pk_module *module, const char *path)
{
    int fd = pk_open_regular(AT_FDCWD, path);
    if (fd < 0)
        pk_explain(self->host, module, "kallsyms %s: %s", path,
                   errno == EINVAL ? "not a regular file" : strerror(errno));
    return fd < 0 ? NULL : fdopen(fd, "r");
}

static uint64_t highest_offset(const pk_lookup *lookup)
{
    return PK_ROW(pk_question, lookup->questions, lookup->questions.count - 1)->offset;
}

static void answer_all(const pk_lookup *lookup, const kallsyms *list, const char *module,
                       uint64_t origin)
{
    PK_AUTO_VECTOR pk_scratch scratch = {0};
    for (uint32_t i = 0; i < lookup->questions.count; i++) {
        uint64_t address = origin + PK_ROW(pk_question, lookup->questions, i)->offset;
        pk_symbol symbol;
        if (address < origin || !kallsyms_find(list, module, address, &symbol))
            continue;
        const char *plain = pk_demangle(symbol.name, &scratch); /* for drivers in Rust */
        symbol.linkage_name = plain == symbol.name ? NULL : symbol.name;
        symbol.name = plain;
        lookup->answer(lookup, i, address, (pk_array){&symbol, 1, sizeof symbol});
    }
}

/* ---- The running kernel ---- */

static void *read_ahead(void *instance)
{
    symbolizer *self = instance;
    kallsyms_read(&self->running, self->running_file, UINT64_MAX);
    return NULL;
}

static void stop_reading_ahead(symbolizer *self)
{
    if (!self->reading_ahead)
        return;
    self->running.interrupted = true;
    pthread_join(self->reader, NULL);
    self->running.interrupted = false;
    self->reading_ahead = false;
}

static void start_reading_ahead(symbolizer *self)
{
    if (self->running_file || pk_option_text(self->host, "kallsyms"))
        return;
    if ((self->running_file = fopen(RUNNING_LIST, "re")))
        self->reading_ahead = pthread_create(&self->reader, NULL, read_ahead, self) == 0;
}

static void see_kernel(symbolizer *self, const pk_module *module)
{
    self->samples_live_kernel = module->flags & PK_MODULE_LIVE;
    if (!self->samples_live_kernel && !self->is_own_recording && !self->running_file &&
        pk_build_ids_match(pk_build_id_of_identity(&module->identity), pk_build_id_of_kernel()))
        start_reading_ahead(self);
}

/*
 * The list takes the kernel some 50 ms to write, so a thread reads it meanwhile. In a live run that
 * begins when sampling has ended, so that it does not disturb what is measured.
 */
static pk_error *see_records(void *instance, pk_array batch)
{
    symbolizer *self = instance;
    for (uint32_t i = 0; i < batch.count; i++) {
        const pk_record *record = pk_batch_record(batch, i);
        const pk_mapping_record *mapping = (const void *)record;
        if (record->kind == PK_RECORD_SOURCE)
            self->is_own_recording = false;
        if (record->kind == PK_RECORD_PROPERTY)
            self->is_own_recording |=
                strcmp(((const pk_property_record *)record)->key, "sampler") == 0;
        if (record->kind == PK_RECORD_MAPPING && mapping->identity.kind == PK_MODULE_KERNEL)
            see_kernel(self, self->host->module(self->host, mapping->module));
        if (record->kind == PK_RECORD_SPAN && record->flags & PK_SPAN_END &&
            self->samples_live_kernel)
            start_reading_ahead(self);
    }
    return NULL;
}

static bool is_running(const symbolizer *self, const pk_module *module, pk_build_id running)
{
    pk_build_id recorded = pk_build_id_of_identity(&module->identity);
    if ((module->flags & PK_MODULE_LIVE) || pk_build_ids_match(recorded, running))
        return true;
    pk_explain(self->host, module,
               "kallsyms " RUNNING_LIST ": the recorded build id is %s, and the running one is %s",
               pk_build_id_text(recorded).text, pk_build_id_text(running).text);
    return false;
}

static bool read_running(symbolizer *self, const pk_module *module, uint64_t offset)
{
    stop_reading_ahead(self);
    if (!self->running_file && !(self->running_file = open_list(self, module, RUNNING_LIST)))
        return false;
    kallsyms_read(&self->running, self->running_file, offset);
    pk_explain(self->host, module, "kallsyms " RUNNING_LIST ": %s",
               self->running.text ? "used" : "its addresses are hidden");
    if (!self->running.text)
        pk_log(self->host, PK_LOG_NOTICE,
               "kernel functions have no names, because " RUNNING_LIST
               " hides its addresses; run as root or with CAP_SYSLOG, with kernel.kptr_restrict "
               "below 2");
    return self->running.text;
}

/* From "[ext4]" or "snd-hda.ko.xz", the name that the kernel uses. To be freed. */
static char *loaded_name(const pk_module *module)
{
    const char *start = module->name + (module->name[0] == '[');
    char *name = pk_format("%.*s", (int)strcspn(start, ".]"), start);
    for (char *hyphen = name; (hyphen = strchr(hyphen, '-'));)
        *hyphen = '_';
    return name;
}

static uint64_t load_address(const char *name)
{
    PK_AUTO_FREE char *modules = pk_read_text("/proc/modules");
    for (char *rest = modules, *line; (line = strsep(&rest, "\n"));) {
        const char *address = strstr(line, " 0x");
        if (address && pk_starts_with(line, name) && line[strlen(name)] == ' ')
            return strtoull(address, NULL, 16);
    }
    return 0;
}

static void name_module(symbolizer *self, const pk_lookup *lookup)
{
    const pk_module *module = lookup->module;
    PK_AUTO_FREE char *name = loaded_name(module);
    if (!is_running(self, module, pk_build_id_of_kernel_module(name)) ||
        !read_running(self, module, UINT64_MAX))
        return;
    uint64_t origin = load_address(name);
    if (origin)
        answer_all(lookup, &self->running, name, origin);
    else
        pk_explain(self->host, module, "%s is not in /proc/modules", name);
}

/* ---- A saved list ---- */

static pk_error *check_list(const kallsyms *list)
{
    if (list->is_utf16)
        return pk_fail("it is in UTF-16; save it as UTF-8");
    if (list->overlong)
        return pk_fail(
            "it has too many lines, or line %u is too long or not UTF-8 text; " COPY_AGAIN,
            list->lines);
    return list->text ? NULL : pk_fail("it has no address for _text; " COPY_AGAIN);
}

static pk_error *name_from_file(const symbolizer *self, const pk_lookup *lookup, const char *path)
{
    PK_AUTO_FCLOSE FILE *file = open_list(self, lookup->module, path);
    if (!file)
        return pk_fail("%s is unreadable; " COPY_AGAIN, path);
    PK_AUTO(kallsyms_clear) kallsyms list = {0};
    kallsyms_read(&list, file, UINT64_MAX); /* all of it, since it may be in any order */
    pk_error *flaw = check_list(&list);
    pk_explain(self->host, lookup->module, "kallsyms %s: %s", path, flaw ? flaw->message : "used");
    if (flaw)
        return pk_error_wrap(flaw, "%s", path);
    if (list.first_bad_line)
        pk_log(
            self->host, PK_LOG_WARNING,
            "%s:%u: expected ADDRESS TYPE NAME; such lines are skipped, so their code may get the "
            "name of the function before it; " COPY_AGAIN,
            path, list.first_bad_line);
    answer_all(lookup, &list, NULL, list.text);
    return NULL;
}

/* Where `profkit archive` and Linux perf put it. */
static bool name_from_symbol_dirs(const symbolizer *self, const pk_lookup *lookup)
{
    pk_build_id id = pk_build_id_of_identity(&lookup->module->identity);
    if (!id.size)
        return false;
    PK_EACH_ROW (const char *, folder, self->host->symbol_dirs) {
        PK_AUTO_FREE char *path = pk_build_id_path(*folder, id, "/kallsyms");
        pk_error *error = name_from_file(self, lookup, path);
        if (!error)
            return true;
        pk_error_destroy(error); /* --explain-symbols tells it */
    }
    return false;
}

static pk_error *name_kernel(symbolizer *self, const pk_lookup *lookup)
{
    const char *given = pk_option_text(self->host, "kallsyms");
    if (given)
        return name_from_file(self, lookup, given);
    if (name_from_symbol_dirs(self, lookup))
        return NULL;
    /* Where the list lacks _text, as on Debian's arm64 kernel, a live run has plain addresses. */
    bool is_absolute =
        lookup->module->flags & PK_MODULE_LIVE && (int64_t)highest_offset(lookup) < 0;
    if (is_running(self, lookup->module, pk_build_id_of_kernel()) &&
        read_running(self, lookup->module, highest_offset(lookup)))
        answer_all(lookup, &self->running, NULL, is_absolute ? 0 : self->running.text);
    return NULL;
}

/* ---- The plugin ---- */

static pk_error *symbolize(void *self, const pk_lookup *lookup)
{
    if (!lookup->questions.count)
        return NULL;
    if (lookup->module->identity.kind == PK_MODULE_KERNEL_MODULE)
        name_module(self, lookup);
    return lookup->module->identity.kind == PK_MODULE_KERNEL ? name_kernel(self, lookup) : NULL;
}

static pk_error *create(const pk_host *host, void **instance)
{
    symbolizer *self = PK_NEW(symbolizer);
    self->host = host;
    *instance = self;
    return NULL;
}

static void destroy(void *instance)
{
    symbolizer *self = instance;
    stop_reading_ahead(self);
    if (self->running_file)
        fclose(self->running_file);
    kallsyms_clear(&self->running);
    free(self);
}

static const pk_option OPTIONS[] = {
    {.name = "kallsyms",
     .type = PK_OPTION_TEXT,
     .help = "A copy of /proc/kallsyms from the kernel that was profiled"},
};

static const pk_symbolizer SYMBOLIZER = {.size = sizeof SYMBOLIZER, .symbolize = symbolize};
static const pk_listener LISTENER = {.size = sizeof LISTENER, .records = see_records};
static const pk_extension EXTENSIONS[] = {{PK_LISTENER, &LISTENER}};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_SYMBOLIZER,
    .priority = 200,
    .name = "kernel",
    .summary = "Functions of the kernel and its modules, from kallsyms",
    .options = PK_ARRAY(OPTIONS),
    .extensions = PK_ARRAY(EXTENSIONS),
    .create = create,
    .destroy = destroy,
    .symbolizer = &SYMBOLIZER,
};
