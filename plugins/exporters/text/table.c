#include "table.h"

#include "shorten.h"

enum {
    GUTTER = 2,
    NARROWEST_NAMES = 8,
    WIDEST_PADDING = 72, /* in a file, a longer name pushes its neighbours aside */
    LAST_COLUMN_WEIGHT = 2,
};

void table_cell(struct table *table, enum style style, const char *text)
{
    text = pk_text_printable(text ? text : "", &table->page->scratch);
    struct column *column = &table->columns.rows[table->cells.count % table->columns.count];
    size_t width = table->is_fitted ? 0 : pk_text_width(text);
    column->width = PK_MAX(column->width, width);
    pk_push(&table->cells, (struct cell){table->texts.count, style});
    pk_append(&table->texts, text, strlen(text) + 1);
}

void table_column(struct table *table, enum column_kind kind, const char *title)
{
    pk_push(&table->columns, (struct column){.kind = kind});
    table_cell(table, BOLD, title);
}

void table_format(struct table *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    pk_error *text = pk_error_create(PK_ERROR_FAILURE, NULL, NULL, format, arguments);
    va_end(arguments);
    table_cell(table, PLAIN, text->message);
    pk_error_destroy(text);
}

/* The last column is usually the function, which deserves the most room. */
static struct column *widest_names(struct table *table)
{
    struct column *widest = NULL;
    size_t most = 0;
    PK_EACH (column, &table->columns) {
        bool last = column == &table->columns.rows[table->columns.count - 1];
        size_t claim = column->width * (last ? 1 : LAST_COLUMN_WEIGHT);
        if (column->kind == NAMES && column->width > NARROWEST_NAMES && claim > most) {
            widest = column;
            most = claim;
        }
    }
    return widest;
}

static void fit(struct table *table)
{
    size_t limit = table->page->columns;
    size_t total = 0;
    PK_EACH (column, &table->columns) {
        if (column->kind == NAMES)
            column->width = PK_MIN(column->width, limit ? limit : WIDEST_PADDING);
        total += column->width ? column->width + GUTTER : 0;
    }
    for (struct column *column; limit && total > limit + GUTTER && (column = widest_names(table));
         total--)
        column->width--;
}

static void print_cells(struct table *table, const struct cell *cells)
{
    struct page *page = table->page;
    size_t owed = 0; /* spaces that are only written if something follows */
    PK_EACH (column, &table->columns) {
        const struct cell *cell = cells++;
        const char *text = table->texts.rows + cell->text;
        if (page->columns && column->kind == NAMES)
            text = shorten(text, column->width, &page->scratch);
        size_t width = pk_text_width(text);
        size_t padding = column->width > width ? column->width - width : 0;
        owed += column->kind == FIGURES ? padding : 0;
        if (*text) {
            for (; owed; owed--)
                putc_unlocked(' ', page->stream);
            if (cell->style != PLAIN)
                page_style(page, cell->style);
            fputs(text, page->stream);
            if (cell->style != PLAIN)
                page_style(page, PLAIN);
        }
        owed += (column->kind == FIGURES ? 0 : padding) + (column->width ? GUTTER : 0);
    }
    putc('\n', page->stream);
    page->has_text = true;
}

uint32_t table_begin(struct table *table)
{
    uint32_t columns = table->columns.count;
    if (!columns)
        return 0;
    fit(table);
    table->is_fitted = true;
    for (uint32_t i = 0; i < columns; i++) {
        if (table->texts.rows[table->cells.rows[i].text]) {
            print_cells(table, table->cells.rows);
            break;
        }
    }
    return table->cells.count / columns - 1;
}

void table_print_row(struct table *table, uint32_t row)
{
    print_cells(table, &table->cells.rows[(size_t)(row + 1) * table->columns.count]);
}

void table_forget_rows(struct table *table)
{
    if (table->cells.count > table->columns.count)
        table->texts.count = table->cells.rows[table->cells.count = table->columns.count].text;
}

void table_print(struct table *table)
{
    uint32_t rows = table_begin(table);
    for (uint32_t row = 0; row < rows; row++)
        table_print_row(table, row);
}

void table_deinit(struct table *table)
{
    pk_vector_clear(&table->columns);
    pk_vector_clear(&table->cells);
    pk_vector_clear(&table->texts);
}
