/* The strings of feature sections: a u32 size and that many bytes, among which is a NUL. */
#ifndef PROFKIT_PERFDATA_SIZED_STRING_H
#define PROFKIT_PERFDATA_SIZED_STRING_H

#include "base/cursor.h"

static inline const char *read_sized_string(pk_cursor *cursor)
{
    uint32_t size = pk_cursor_u32(cursor);
    pk_cursor field = pk_cursor_part(cursor, size);
    const char *text = size ? pk_cursor_text(&field) : "";
    cursor->failed |= field.failed;
    return text;
}

#endif
