#include "fleet/rows.h"

#include <ctype.h>

void pk_put_length(pk_bytes *row, uint64_t length)
{
    for (; length >= 0x80; length >>= 7)
        pk_push(row, (uint8_t)(length | 0x80));
    pk_push(row, (uint8_t)length);
}

void pk_put_text(pk_bytes *row, const char *text)
{
    size_t length = text ? strlen(text) : 0;
    pk_put_length(row, length);
    pk_append(row, text, length);
}

void pk_put_texts(pk_bytes *row, pk_array texts)
{
    pk_put_length(row, texts.count);
    PK_EACH_ROW (const char *, text, texts)
        pk_put_text(row, *text);
}

void pk_sql_text(pk_scratch *sql, const char *text)
{
    pk_text_append(sql, "'");
    for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++)
        pk_text_append(
            sql, (isascii(*byte) && isalnum(*byte)) || strchr("=._-/", *byte) ? "%c" : "\\x%02x",
            *byte);
    pk_text_append(sql, "'");
}

pk_short_text pk_sql_day(int64_t seconds)
{
    pk_short_text day;
    snprintf(day.text, sizeof day.text, "toDate('%.10s')",
             pk_utc_text((time_t)PK_MAX(PK_MIN(seconds, PK_LAST_DAY), 0)).text);
    return day;
}

/* Without an arena, these only step over their value. */
static const char *read_text(pk_cursor *bytes, pk_arena *arena)
{
    uint64_t length = pk_cursor_uleb128(bytes);
    const char *text = pk_cursor_bytes(bytes, length);
    return arena && text ? pk_arena_text(arena, text, length) : "";
}

static pk_array read_texts(pk_cursor *bytes, pk_arena *arena)
{
    uint64_t count = pk_cursor_uleb128(bytes);
    if (!pk_cursor_holds(bytes, count, 1))
        return (pk_array){0};
    const char **texts = arena && count ? pk_arena_allocate(arena, count * sizeof *texts) : NULL;
    for (uint32_t i = 0; i < count; i++) {
        const char *text = read_text(bytes, arena);
        if (texts)
            texts[i] = text;
    }
    return (pk_array){texts, (uint32_t)count, sizeof *texts};
}

static pk_array read_numbers(pk_cursor *bytes, pk_arena *arena)
{
    uint64_t count = pk_cursor_uleb128(bytes);
    const void *numbers = pk_cursor_rows(bytes, count, sizeof(uint64_t));
    if (!arena || !numbers || !count)
        return (pk_array){0};
    return (pk_array){pk_arena_copy(arena, numbers, count * sizeof(uint64_t)), (uint32_t)count,
                      sizeof(uint64_t)};
}

static bool read_row(pk_reply *reply, pk_cursor *bytes, pk_arena *arena)
{
    if (pk_cursor_u8(bytes) != PK_ROW_MARK)
        return false;
    pk_column *column = reply->row.rows;
    for (const char *type = reply->types; *type; type++, column++) {
        if (*type == 's')
            column->text = read_text(bytes, arena);
        else if (*type == 'S')
            column->list = read_texts(bytes, arena);
        else if (*type == 'N')
            column->list = read_numbers(bytes, arena);
        else
            column->number = pk_cursor_u64(bytes);
    }
    return !bytes->failed;
}

size_t pk_reply_begin(pk_reply *reply, const char *types)
{
    reply->types = types;
    reply->count = 0;
    pk_fill(&reply->row, strlen(types));
    pk_cursor bytes = reply->rest = pk_cursor_over(reply->body.rows, reply->body.count, 0);
    size_t whole = 0;
    for (; read_row(reply, &bytes, NULL); reply->count++)
        whole = pk_cursor_offset(&bytes);
    return whole;
}

const pk_column *pk_reply_next(pk_reply *reply)
{
    return read_row(reply, &reply->rest, &reply->arena) ? reply->row.rows : NULL;
}

void pk_reply_clear(pk_reply *reply)
{
    pk_vector_clear(&reply->body);
    pk_vector_clear(&reply->row);
    pk_arena_clear(&reply->arena);
    *reply = (pk_reply){0};
}
