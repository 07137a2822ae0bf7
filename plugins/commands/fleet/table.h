/* Rows of results, as aligned text or as a JSON array. */
#ifndef FLEET_TABLE_H
#define FLEET_TABLE_H

#include "base/text.h"

struct column {
    const char *title;
    const char *key; /* in JSON */
    bool is_figure;
};

struct cell {
    const char *text;
    const char *number; /* for JSON, or NULL to use the text */
};

/* Set the first two, and add the cells row by row. */
struct table {
    const struct column *columns;
    uint32_t width;
    PK_VECTOR(struct cell) cells;
    pk_arena arena;
};

void table_add_text(struct table *table, const char *text);

/* The format gives the JSON number. */
PK_PRINTF(3, 4)
void table_add_figure(struct table *table, const char *text, const char *format, ...);

void table_print(const struct table *table, bool as_json);

void table_clear(struct table *table);

#endif
