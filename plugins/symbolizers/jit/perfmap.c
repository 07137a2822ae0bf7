#include "perfmap.h"

#include "window.h"

#include <ctype.h>
#include <sys/stat.h>

#define SIZE_LIMIT (INT64_C(4) << 30)

enum {
    USUAL_LINE = 256,
    LINE_LIMIT = 1 << 20
};

typedef struct reader {
    window file;
    uint64_t offset;
    pk_scratch line;
    PK_VECTOR(pk_symbol) entries; /* only those that hold an address in question */
    pk_arena names;
} reader;

static void close_reader(reader *self)
{
    pk_vector_clear(&self->file.bytes);
    pk_vector_clear(&self->line);
    pk_vector_clear(&self->entries);
    pk_arena_clear(&self->names);
}

static pk_error *skip_byte_order_mark(reader *self)
{
    pk_cursor start = window_read(&self->file, 0, USUAL_LINE);
    uint16_t mark = pk_cursor_u16(&start);
    if (mark == 0xfeff || mark == 0xfffe)
        return pk_fail("it is in UTF-16; save it as UTF-8");
    if (mark == 0xbbef && pk_cursor_u8(&start) == 0xbf)
        self->offset = pk_cursor_offset(&start);
    return NULL;
}

/* The last byte of the first LF, CRLF or CR; or NULL. */
static const uint8_t *end_of_line(const uint8_t *text, size_t length)
{
    const uint8_t *feed = memchr(text, '\n', length);
    size_t before = feed ? (size_t)(feed - text) : length;
    const uint8_t *carriage = memchr(text, '\r', before ? before - 1 : 0);
    return carriage ? carriage : feed;
}

/* Sets `line`, without the space at its end, or leaves it NULL at the end of the file. */
static pk_error *next_line(reader *self, const char **line)
{
    *line = NULL;
    for (size_t size = USUAL_LINE; size <= LINE_LIMIT; size *= 4) {
        pk_cursor text = window_read(&self->file, self->offset, size);
        size_t length = pk_cursor_left(&text);
        const uint8_t *end = end_of_line(text.next, length);
        if (!length)
            return NULL;
        if (!end && length == size)
            continue;
        length = end ? (size_t)(end - text.next) + 1 : length;
        self->offset += length;
        while (length && isspace(text.next[length - 1]))
            length--;
        self->line.count = 0;
        pk_append(&self->line, text.next, length);
        pk_push(&self->line, '\0');
        *line = self->line.rows;
        return NULL;
    }
    return pk_fail("offset %llu: a line is longer than %s", (unsigned long long)self->offset,
                   pk_byte_size(LINE_LIMIT).text);
}

static bool parse_number(const char **text, uint64_t *number)
{
    const char *start = *text + strspn(*text, " \t");
    char *end;
    *number = strtoull(start, &end, 16);
    *text = end + strspn(end, " \t");
    return isxdigit((unsigned char)*start) && (isblank((unsigned char)*end) || !*end);
}

static pk_error *read_entries(reader *self, naming *questions, perfmap_faults *faults)
{
    pk_error *error = skip_byte_order_mark(self);
    const char *line;
    for (uint64_t number = 1; !error && !(error = next_line(self, &line)) && line; number++) {
        pk_symbol entry = {0};
        if (!*line)
            continue;
        if (!parse_number(&line, &entry.start) || !parse_number(&line, &entry.length)) {
            if (!faults->bad_lines++)
                faults->first_bad_line = number;
        } else if (naming_add_code(questions, entry.start, entry.length, self->entries.count)) {
            entry.name = pk_arena_text(&self->names, line, strlen(line));
            pk_push(&self->entries, entry);
        }
    }
    return error;
}

pk_error *perfmap_answer(int fd, naming *questions, perfmap_faults *faults)
{
    PK_AUTO(close_reader) reader self = {.file.fd = fd};
    *faults = (perfmap_faults){0};
    struct stat status;
    if (fstat(fd, &status) != 0 || !status.st_size)
        return pk_fail("it is empty; a runtime may write it only when it exits in good order");
    if (status.st_size > SIZE_LIMIT)
        return pk_fail("it is larger than %s; put its newest lines in a folder, under the same "
                       "name, and name that with --symbol-dir",
                       pk_byte_size(SIZE_LIMIT).text);
    naming_reset(questions);
    pk_error *error = read_entries(&self, questions, faults);
    for (uint32_t i = 0; i < questions->lookup->questions.count && self.entries.rows; i++) {
        const sampled_address *sampled = naming_address(questions, i);
        if (questions->answered[i] || sampled->last == PK_NONE)
            continue;
        const pk_symbol *newest = &self.entries.rows[sampled->last];
        if (!*newest->name)
            continue;
        faults->ambiguous += strcmp(self.entries.rows[sampled->first].name, newest->name) != 0;
        naming_answer(questions, i, *newest);
    }
    return error;
}
