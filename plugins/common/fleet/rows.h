/* ClickHouse's format RowBinary, in both directions, and texts in SQL. */
#ifndef PROFKIT_FLEET_ROWS_H
#define PROFKIT_FLEET_ROWS_H

#include "base/cursor.h"
#include "base/text.h"

#define PK_DAY 86400                          /* seconds */
#define PK_LAST_DAY (INT64_C(49000) * PK_DAY) /* every version of ClickHouse can hold it */

static inline void pk_put_number(pk_bytes *row, uint64_t number)
{
    pk_append(row, &number, sizeof number);
}

static inline void pk_put_real(pk_bytes *row, double number)
{
    pk_append(row, &number, sizeof number);
}

/* What an array begins with. */
void pk_put_length(pk_bytes *row, uint64_t length);

/* NULL is written as an empty text. */
void pk_put_text(pk_bytes *row, const char *text);

void pk_put_texts(pk_bytes *row, pk_array texts);

/* Adds a string literal to a statement. It has no byte that could end it. */
void pk_sql_text(pk_scratch *sql, const char *text);

/* The literal of the day that holds a time. */
pk_short_text pk_sql_day(int64_t seconds);

/*
 * Each query puts this byte before each row. A server that fails half way has already sent the
 * status 200, and just goes on with the text of its error. That then shows as a row without it.
 */
#define PK_ROW_MARK 245

typedef union pk_column {
    uint64_t number;  /* n: UInt64 */
    double real;      /* r: Float64 */
    const char *text; /* s: String */
    pk_array list;    /* N or S: an Array of either, as uint64_t or const char * */
} pk_column;

/* NULL for an empty text. */
static inline const char *pk_column_text(pk_column column)
{
    return *column.text ? column.text : NULL;
}

/* A zeroed one is empty. */
typedef struct pk_reply {
    pk_bytes body;
    const char *types; /* a letter for each column */
    pk_cursor rest;
    uint32_t count; /* of rows */
    PK_VECTOR(pk_column) row;
    pk_arena arena;
} pk_reply;

/* Gets ready to read `body`. Returns how many of its bytes are whole rows. */
size_t pk_reply_begin(pk_reply *reply, const char *types);

/* The next row, or NULL. Its texts and lists last as long as the reply's arena. */
const pk_column *pk_reply_next(pk_reply *reply);

void pk_reply_clear(pk_reply *reply);

#define PK_AUTO_REPLY PK_AUTO(pk_reply_clear)

#define PK_EACH_REPLY(row, reply) for (const pk_column *(row); ((row) = pk_reply_next(reply));)

#endif
