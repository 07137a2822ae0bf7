#include "table.h"

#include "export/json.h"

#include <stdarg.h>

static const char *keep(struct table *table, const char *text)
{
    return pk_arena_text(&table->arena, text, strlen(text));
}

void table_add_text(struct table *table, const char *text)
{
    pk_push(&table->cells, (struct cell){keep(table, text), NULL});
}

void table_add_figure(struct table *table, const char *text, const char *format, ...)
{
    char number[64];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(number, sizeof number, format, arguments);
    va_end(arguments);
    pk_push(&table->cells, (struct cell){keep(table, text), keep(table, number)});
}

static void print_json(const struct table *table)
{
    printf("[");
    for (uint32_t first = 0; first < table->cells.count; first += table->width) {
        cJSON *row = cJSON_CreateObject();
        for (uint32_t i = 0; i < table->width; i++) {
            const struct cell *cell = &table->cells.rows[first + i];
            cJSON_AddItemToObject(row, table->columns[i].key,
                                  cell->number ? cJSON_CreateRaw(cell->number)
                                               : export_json_string(cell->text));
        }
        printf("%s\n ", first ? "," : "");
        export_json(stdout, row);
    }
    printf("]\n");
}

/* The titles come before the cells. */
static const char *text_at(const struct table *table, uint32_t index, pk_scratch *scratch)
{
    return index < table->width
               ? pk_text_printable(table->columns[index].title, scratch)
               : pk_text_printable(table->cells.rows[index - table->width].text, scratch);
}

static void print_text(const struct table *table)
{
    PK_AUTO_VECTOR pk_scratch scratch = {0};
    PK_AUTO_FREE size_t *widths = pk_allocate(table->width, sizeof *widths);
    uint32_t count = table->width + table->cells.count;
    for (uint32_t i = 0; i < count; i++)
        widths[i % table->width] =
            PK_MAX(widths[i % table->width], pk_text_width(text_at(table, i, &scratch)));
    for (uint32_t i = 0; i < count; i++) {
        uint32_t column = i % table->width;
        const char *text = text_at(table, i, &scratch);
        int room = (int)(widths[column] - pk_text_width(text));
        bool is_figure = table->columns[column].is_figure, is_last = column + 1 == table->width;
        printf("%*s%s%*s%s", is_figure ? room : 0, "", text, is_figure || is_last ? 0 : room, "",
               is_last ? "\n" : "  ");
    }
}

void table_print(const struct table *table, bool as_json)
{
    (as_json ? print_json : print_text)(table);
}

void table_clear(struct table *table)
{
    pk_vector_clear(&table->cells);
    pk_arena_clear(&table->arena);
}
