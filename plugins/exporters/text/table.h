/* Aligned columns. On a terminal, the columns of names shrink until the table fits. */
#ifndef TEXT_TABLE_H
#define TEXT_TABLE_H

#include "page.h"

enum column_kind {
    FIGURES,
    NAMES,
    WORDS /* left-aligned, and never shortened */
};

struct column {
    enum column_kind kind;
    size_t width;
};

struct cell {
    uint32_t text; /* where it begins in the table's `texts` */
    enum style style;
};

/* Add the columns, then the cells row by row. */
struct table {
    struct page *page;
    PK_VECTOR(struct column) columns;
    PK_VECTOR(struct cell) cells; /* the titles are the first row */
    pk_scratch texts;
    bool is_fitted;
};

#define TABLE(name, on_page) PK_AUTO(table_deinit) struct table name = {.page = (on_page)}

void table_column(struct table *table, enum column_kind kind, const char *title);
void table_cell(struct table *table, enum style style, const char *text);
PK_PRINTF(2, 3) void table_format(struct table *table, const char *format, ...);

/* Prints the titles, unless they are all empty, and returns the number of rows. */
uint32_t table_begin(struct table *table);
void table_print_row(struct table *table, uint32_t row);

/* Keeps only the titles and the widths. A long table is measured and then printed row by row. */
void table_forget_rows(struct table *table);

/* Prints all of it. */
void table_print(struct table *table);

void table_deinit(struct table *table);

#endif
