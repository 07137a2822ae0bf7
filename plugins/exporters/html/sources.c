#include "sources.h"

#include "base/system.h"

#include <fcntl.h>
#include <sys/stat.h>

#define CONTEXT_LINES 3
#define TAB_COLUMNS 8
#define LINE_BYTES_LIMIT 400
#define FILE_BYTES_LIMIT (64 << 20)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

void sources_clear(source_set *set)
{
    PK_EACH (file, &set->files)
        pk_vector_clear(&file->lines);
    pk_table_clear(&set->files);
}

uint32_t sources_add_file(source_set *set, const char *path)
{
    return pk_table_intern(&set->files, &path, NULL);
}

void sources_want_line(source_set *set, uint32_t file, uint32_t line, const pk_module *module)
{
    pk_push(&set->files.rows[file].lines, line);
    set->files.rows[file].module = module;
}

/* Looks in each folder for ever shorter ends of the path, and then at the path itself. */
static int open_source(const char *path, pk_array folders)
{
    for (const char *end = path; end; end = strchr(end + 1, '/')) {
        for (uint32_t i = 0; i < folders.count; i++) {
            PK_AUTO_FREE char *moved = pk_format("%s/%s", pk_array_text(folders, i), end);
            int fd = pk_open_regular(AT_FDCWD, moved);
            if (fd >= 0)
                return fd;
        }
        if (!*end)
            break;
    }
    return pk_open_regular(AT_FDCWD, path);
}

/* Reads only the file's size, which is 0 for the endless files of /proc. NULL if it fails. */
static char *read_source(int fd, struct stat *status)
{
    if (fd < 0 || fstat(fd, status) != 0 || !status->st_size || status->st_size > FILE_BYTES_LIMIT)
        return NULL;
    PK_AUTO_FREE char *text = pk_allocate((size_t)status->st_size + 1, 1);
    return read(fd, text, (size_t)status->st_size) == status->st_size ? PK_TAKE(text) : NULL;
}

static void add_line(cJSON *lines, uint64_t number, const char *text, size_t length)
{
    if (length && text[length - 1] == '\r')
        length--;
    PK_AUTO_VECTOR pk_scratch shown = {0};
    for (size_t i = 0; i < length; i++) {
        bool continues_character = (text[i] & 0xc0) == 0x80;
        if (shown.count >= LINE_BYTES_LIMIT && (!continues_character || i > 2 * LINE_BYTES_LIMIT)) {
            pk_text_append(&shown, "…");
            break;
        }
        if (text[i] == '\t')
            pk_text_append(&shown, "%*s", (int)(TAB_COLUMNS - shown.count % TAB_COLUMNS), "");
        else
            pk_push(&shown, text[i] == '\f' ? ' ' : text[i]);
    }
    pk_push(&shown, '\0');
    PK_AUTO_FREE char *key = pk_format("%lu", (unsigned long)number);
    json_add_text(lines, key, shown.rows);
}

static int ascending(const void *a, const void *b)
{
    return PK_COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

static void add_excerpts(cJSON *lines, const char *text, pk_indexes *wanted)
{
    pk_sort(wanted, ascending);
    if (pk_starts_with(text, BYTE_ORDER_MARK))
        text += strlen(BYTE_ORDER_MARK);
    uint32_t next = 0;
    for (uint64_t number = 1; *text && next < wanted->count; number++) {
        size_t length = strcspn(text, "\n");
        if (number + CONTEXT_LINES >= wanted->rows[next])
            add_line(lines, number, text, length);
        while (next < wanted->count && (uint64_t)wanted->rows[next] + CONTEXT_LINES <= number)
            next++;
        text += length + (text[length] == '\n');
    }
}

/* Whether it was saved after its binary was built, or after the recording began. */
static bool has_changed(const struct stat *source, const pk_module *module, const pk_report *report)
{
    struct stat binary;
    int failed =
        module->fd >= 0 ? fstat(module->fd, &binary) : stat(module->identity.path, &binary);
    if (!failed && source->st_mtime > binary.st_mtime)
        return true;
    const char *started =
        pk_source_property(PK_ROW(pk_source, report->sources, module->source), "started");
    struct tm parts = {0};
    return started && strptime(started, "%FT%TZ", &parts) && source->st_mtime > timegm(&parts);
}

static bool add_text(cJSON *row, source_file *file, pk_array folders, const pk_report *report)
{
    struct stat status;
    PK_AUTO_CLOSE int fd = open_source(file->key, folders);
    PK_AUTO_FREE char *text = read_source(fd, &status);
    if (!text)
        return false;
    add_excerpts(cJSON_AddObjectToObject(row, "text"), text, &file->lines);
    cJSON_AddBoolToObject(row, "newer", has_changed(&status, file->module, report));
    return true;
}

void sources_export(source_set *set, const pk_host *host, const pk_report *report, payload *out)
{
    pk_array folders = pk_option_list(host, "source-dir");
    bool with_text = pk_option_integer(host, "source") || folders.count;
    cJSON_AddBoolToObject(out->document, "withSource", with_text);

    cJSON *files = cJSON_AddArrayToObject(out->document, "files");
    PK_AUTO_VECTOR pk_texts missing = {0};
    PK_EACH (file, &set->files) {
        cJSON *row = json_add_row(files);
        json_add_text(row, "path", file->key);
        if (with_text && file->lines.count && !add_text(row, file, folders, report))
            pk_push(&missing, file->key);
    }
    if (missing.count) {
        pk_log(
            host, PK_LOG_HINT,
            "cannot read %u of %u source files, such as %s; --source-dir says where else to look",
            missing.count, set->files.count, missing.rows[0]);
    } else if (with_text && !set->files.count) {
        pk_log(host, PK_LOG_HINT, "no source text to include: no sample has a line; build with -g");
    }
}
