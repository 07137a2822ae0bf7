/*
 * Some versions of V8 write each entry's file name from memory that they have freed. The bytes are
 * garbage, and may hold NULs, but there are as many as the name has. So the entries can still be
 * told apart, and the function's own name says which script it is from.
 */
#include "lines.h"

#include <ctype.h>

#define SAME_FILE "\xff" /* as in the entry before */

enum {
    FIXED_FIELDS_SIZE = 16, /* the address, the line and the column */
    RECORD_ALIGNMENT = 8
};

/* In V8's "JS:*parse /srv/app.js:12:5", the end of the script's path; NULL in any other name. */
static const char *end_of_script(const char *name)
{
    const char *end = name + strlen(name);
    for (int number = 0; number < 2; number++) {
        const char *digits = end;
        while (digits > name && isdigit((uint8_t)digits[-1]))
            digits--;
        if (digits == end || digits == name || digits[-1] != ':')
            return NULL;
        end = digits - 1;
    }
    return strchr(name, ' ') ? end : NULL;
}

static bool is_garbage(const char *file, bool is_v8, pk_scratch *scratch)
{
    if (strcmp(file, SAME_FILE) == 0)
        return false;
    for (const char *next = file; *next; next++)
        if ((uint8_t)*next < ' ')
            return true;
    return is_v8 && pk_text_utf8(file, scratch) != file;
}

static bool has_garbage(line_entries entries, bool is_v8, pk_scratch *scratch)
{
    for (const char *checked = ""; entries.count && !entries.bytes.failed; entries.count--) {
        pk_cursor_bytes(&entries.bytes, FIXED_FIELDS_SIZE);
        const char *file = pk_cursor_text(&entries.bytes);
        if (strcmp(file, checked) != 0 && is_garbage(file, is_v8, scratch))
            return true;
        checked = file;
    }
    /* A NUL in a name ends it early, which leaves more than padding after the last entry. */
    return is_v8 && pk_cursor_left(&entries.bytes) >= RECORD_ALIGNMENT;
}

/* The path in the function's name, if the record has just the room for that in each entry. */
static const char *script_that_fits(line_entries entries, const char *name, pk_scratch *scratch)
{
    const char *end = end_of_script(name);
    size_t size = pk_cursor_left(&entries.bytes);
    for (const char *space = strchr(name, ' '); end && space && space < end;
         space = strchr(space + 1, ' ')) {
        size_t length = end - space - 1;
        size_t stride = FIXED_FIELDS_SIZE + length + 1;
        if (entries.count <= size / stride && size - entries.count * stride < RECORD_ALIGNMENT) {
            scratch->count = 0;
            return pk_text_append(scratch, "%.*s", (int)length, space + 1);
        }
    }
    return NULL;
}

void lines_find(line_entries entries, uint64_t offset, pk_symbol *symbol, pk_scratch *scratch)
{
    const char *script = NULL;
    if (has_garbage(entries, end_of_script(symbol->name), scratch) &&
        !(script = script_that_fits(entries, symbol->name, scratch)))
        return;
    for (pk_cursor *bytes = &entries.bytes; entries.count; entries.count--) {
        uint64_t start = pk_cursor_u64(bytes) - entries.base;
        uint32_t line = pk_cursor_u32(bytes);
        pk_cursor_u32(bytes); /* the column */
        const char *file = script ? script : pk_cursor_text(bytes);
        if (script)
            pk_cursor_bytes(bytes, strlen(script) + 1);
        if (bytes->failed || start > offset)
            break;
        if (strcmp(file, SAME_FILE) != 0)
            symbol->file = file;
        symbol->line = line;
    }
}
