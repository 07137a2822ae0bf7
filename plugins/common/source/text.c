#include "source/text.h"

#include "base/system.h"
#include "base/text.h"

#include <fcntl.h>
#include <sys/stat.h>

#define TAB_COLUMNS 8
#define LINE_BYTES_LIMIT 400
#define FILE_BYTES_LIMIT (64 << 20)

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

bool source_text_read(source_text *text, const char *path, pk_array folders)
{
    PK_AUTO_CLOSE int fd = open_source(path, folders);
    struct stat status;
    /* Only the file's size is read, which is 0 for the endless files of /proc. */
    if (fd < 0 || fstat(fd, &status) != 0 || !status.st_size || status.st_size > FILE_BYTES_LIMIT)
        return false;
    PK_AUTO_FREE char *content = pk_allocate((size_t)status.st_size + 1, 1);
    if (read(fd, content, (size_t)status.st_size) != status.st_size)
        return false;
    *text = (source_text){.modified = status.st_mtime};
    const char *next = content + pk_mark_length(content);
    for (; *next; next += *next == '\n') {
        pk_push(&text->starts, (uint32_t)(next - content));
        next += strcspn(next, "\n");
    }
    text->content = PK_TAKE(content);
    return true;
}

void source_text_clear(source_text *text)
{
    free(PK_TAKE(text->content));
    pk_vector_clear(&text->starts);
}

const char *source_text_line(const source_text *text, uint64_t number, pk_scratch *scratch)
{
    if (number - 1 >= text->starts.count)
        return NULL;
    const char *line = text->content + text->starts.rows[number - 1];
    scratch->count = 0;
    for (size_t i = 0; line[i] && line[i] != '\n'; i++) {
        bool continues_character = (line[i] & 0xc0) == 0x80;
        if (line[i] == '\r' && (!line[i + 1] || line[i + 1] == '\n'))
            break;
        if (scratch->count >= LINE_BYTES_LIMIT &&
            (!continues_character || i > 2 * LINE_BYTES_LIMIT))
            return pk_text_append(scratch, "…");
        if (line[i] == '\t')
            pk_text_append(scratch, "%*s", (int)(TAB_COLUMNS - scratch->count % TAB_COLUMNS), "");
        else
            pk_push(scratch, line[i] == '\f' ? ' ' : line[i]);
    }
    return pk_text_append(scratch, "%s", "");
}

time_t module_recorded_at(const pk_report *report, const pk_module *module)
{
    const char *started =
        module->source < report->sources.count
            ? pk_source_property(PK_ROW(pk_source, report->sources, module->source), "started")
            : NULL;
    struct tm parts = {0};
    return started && strptime(started, "%FT%TZ", &parts) ? timegm(&parts) : 0;
}

bool source_text_is_newer(const source_text *text, const pk_report *report, const pk_module *module)
{
    struct stat binary;
    int failed =
        module->fd >= 0 ? fstat(module->fd, &binary) : stat(module->identity.path, &binary);
    time_t recorded_at = module_recorded_at(report, module);
    return (!failed && text->modified > binary.st_mtime) ||
           (recorded_at && text->modified > recorded_at);
}
