/* The exporter `archive`: copies a profile's files into a folder that --symbol-dir reads. */
#include "base/system.h"
#include "elf/search.h"
#include "elf/section.h"

#include <errno.h>
#include <profkit/plugin.h>

/* A saved kallsyms gets this for _text, so that it does not tell where the kernel was loaded. */
#define NOMINAL_KERNEL_START 0xffffffff81000000ULL

/* Above the largest debug files. A recording may name any file, even a sparse one of terabytes. */
#define FILE_SIZE_LIMIT (UINT64_C(16) << 30)

enum {
    KALLSYMS_LINE_LIMIT = 1024
};

typedef struct archive {
    const pk_host *host;
    const char *folder;
    PK_VECTOR(char *) paths; /* that have been written */
    uint64_t bytes;
} archive;

static void close_archive(archive *self)
{
    PK_EACH (path, &self->paths)
        free(*path);
    pk_vector_clear(&self->paths);
}

/* Takes `path`. A path that was written already, such as a shared dwz file, is left alone. */
static pk_error *save(archive *self, char *path, const void *bytes, size_t size)
{
    PK_AUTO_FREE char *owned = path;
    PK_EACH (known, &self->paths)
        if (strcmp(*known, path) == 0)
            return NULL;
    const pk_output *output;
    pk_error *error = self->host->open_output(self->host, path, &output);
    if (error)
        return error;
    if (fwrite(bytes, 1, size, output->stream) != size)
        return pk_fail_errno(errno, "%s", path);
    pk_log(self->host, PK_LOG_INFO, "archived %s", path);
    pk_push(&self->paths, PK_TAKE(owned));
    self->bytes += size;
    return NULL;
}

/*
 * Saves `file`, which may be NULL, under `id`. Without an id it goes by the module's name, which
 * is all that a search can then use.
 */
static pk_error *save_elf(archive *self, const pk_module *module, const pk_elf *file,
                          pk_build_id id, const char *suffix)
{
    if (!file)
        return NULL;
    size_t size = 0;
    const char *bytes = elf_rawfile(file->handle, &size);
    const char *path = module->identity.path;
    if (!id.size && (path[0] != '/' || strstr(path, "/../"))) {
        pk_log(self->host, PK_LOG_WARNING,
               "not archived, because it has no build id and its path leads out of the folder: %s",
               path);
        return NULL;
    }
    uint64_t file_size = size; /* the limit does not fit in every size_t */
    if (file_size > FILE_SIZE_LIMIT) {
        pk_log(self->host, PK_LOG_WARNING,
               "a file of %s is not archived, because it is over the limit of %s; copy it yourself",
               path, pk_byte_size(FILE_SIZE_LIMIT).text);
        return NULL;
    }
    return save(self,
                id.size ? pk_build_id_path(self->folder, id, suffix)
                        : pk_format("%s%s%s", self->folder, path, suffix),
                bytes, size);
}

/* The kernel's own symbols. Those of its modules lie elsewhere after each boot. */
static pk_error *save_kallsyms(archive *self, pk_build_id id, bool *saved)
{
    PK_AUTO_FCLOSE FILE *file =
        pk_build_ids_match(id, pk_build_id_of_kernel()) ? fopen("/proc/kallsyms", "re") : NULL;
    PK_AUTO_VECTOR pk_scratch copy = {0};
    unsigned long long start = 0;
    char line[KALLSYMS_LINE_LIMIT];
    while (file && fgets(line, sizeof line, file) && !strchr(line, '[')) {
        char *rest;
        unsigned long long address = strtoull(line, &rest, 16);
        if (!start && (pk_ends_with(rest, " _text\n") || pk_ends_with(rest, " _stext\n")))
            start = address;
        if (start)
            pk_text_append(&copy, "%llx%s", address - start + NOMINAL_KERNEL_START, rest);
    }
    *saved = start;
    return start
               ? save(self, pk_build_id_path(self->folder, id, "/kallsyms"), copy.rows, copy.count)
               : NULL;
}

static pk_error *save_companions(archive *self, const pk_elf_search *search, const pk_elf *owner)
{
    PK_AUTO_ELF pk_elf *supplement = pk_elf_find_supplement(search, owner);
    PK_AUTO_ELF pk_elf *package = pk_elf_find_package(search, owner);
    pk_error *error = save_elf(self, search->module, package, owner->build_id, ".dwp");
    if (!error && supplement)
        error = save_elf(self, search->module, supplement, supplement->build_id, ".debug");
    return error;
}

static pk_error *save_module(archive *self, const pk_module *module, bool *found)
{
    pk_elf_search search = {.host = self->host, .module = module};
    PK_AUTO_ELF pk_elf *binary = pk_elf_find_binary(&search);
    bool has_dwarf = binary && pk_elf_section(binary, ".debug_info", NULL);
    PK_AUTO_ELF pk_elf *debug = has_dwarf ? NULL : pk_elf_find_debug_file(&search, binary);
    pk_build_id id = pk_build_id_of_identity(&module->identity);
    *found = binary || debug;
    if (!*found)
        return module->identity.kind == PK_MODULE_KERNEL ? save_kallsyms(self, id, found) : NULL;

    pk_error *error = save_elf(self, module, binary, id, "");
    if (!error)
        error = save_elf(self, module, debug, binary ? binary->build_id : id, ".debug");
    if (!error && (has_dwarf || debug))
        error = save_companions(self, &search, has_dwarf ? binary : debug);
    return error;
}

static bool has_file(const pk_module *module)
{
    uint32_t kind = module->identity.kind;
    if (kind == PK_MODULE_KERNEL_MODULE) /* those without an id are BPF programs and the like */
        return module->identity.build_id_size;
    return kind == PK_MODULE_FILE || kind == PK_MODULE_VDSO || kind == PK_MODULE_KERNEL;
}

static pk_error *write_archive(void *instance, const pk_report *report)
{
    const pk_host *host = instance;
    PK_AUTO(close_archive) archive self = {.host = host, .folder = host->output(host)->path};
    PK_AUTO_FREE bool *ran = pk_allocate(report->modules.count, sizeof *ran);
    PK_EACH_ROW (pk_frame, frame, report->frames)
        ran[frame->module] = true;

    PK_AUTO_VECTOR pk_scratch missing = {0};
    bool needs_files = false;
    for (uint32_t i = 0; i < report->modules.count; i++) {
        const pk_module *module = pk_report_module(report, i);
        if (!ran[i] || !has_file(module))
            continue;
        needs_files = true;
        host->progress(host, "archiving", i, report->modules.count);
        bool found;
        pk_error *error = save_module(&self, module, &found);
        if (error)
            return error;
        if (!found)
            pk_text_append(&missing, "%s%s", missing.count ? ", " : "", module->name);
    }
    if (missing.count)
        pk_log(host, PK_LOG_WARNING,
               "not archived, because the right file was not found: %s; `profkit report "
               "--explain-symbols` lists the paths that were tried",
               missing.rows);
    if (!needs_files)
        pk_log(host, PK_LOG_NOTICE, "nothing is archived: no sample is in the code of a file");
    else if (!self.paths.count && !pk_option_integer(host, "allow-empty"))
        return pk_fail("found no file of this profile; run it on the machine that was profiled");
    else if (self.paths.count)
        pk_log(host, PK_LOG_HINT, "wrote %u file%s (%s); use the folder with --symbol-dir %s",
               self.paths.count, self.paths.count == 1 ? "" : "s", pk_byte_size(self.bytes).text,
               self.folder);
    return NULL;
}

static pk_error *check_output(void *instance)
{
    const pk_host *host = instance;
    if (strcmp(host->output(host)->path, "-") == 0)
        return pk_fail_usage(NULL, "an archive is a folder; name one with -o");
    return NULL;
}

static const pk_option OPTIONS[] = {
    {.name = "allow-empty",
     .type = PK_OPTION_BOOL,
     .help = "Only warn if none of the profile's files is found"},
};

static const pk_exporter EXPORTER = {
    .size = sizeof EXPORTER,
    .flags =
        PK_EXPORTER_OWN_FILES | PK_EXPORTER_NO_ITEMS | PK_EXPORTER_KEYS_ONLY | PK_EXPORTER_NO_LINES,
    .begin = check_output,
    .report = write_archive,
};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_EXPORTER,
    .name = "archive",
    .summary = "The binaries and debug files of a profile, as a .build-id tree",
    .options = PK_ARRAY(OPTIONS),
    .exporter = &EXPORTER,
};
