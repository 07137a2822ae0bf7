#include "queries.h"

#include "base/sort.h"

void queries_sort(query_list *list)
{
    pk_sort_by_number(&list->queries, address, NULL);
}

query_span queries_between(const query_list *list, uint64_t start, uint64_t end)
{
    if (start < list->code_start || end <= start || !list->queries.count)
        return (query_span){NULL, NULL};
    query *rows = list->queries.rows;
    uint32_t first = pk_count_below(&list->queries, address, start);
    bool none = first == list->queries.count || rows[first].address >= end;
    uint32_t last = none ? first : pk_count_below(&list->queries, address, end);
    return (query_span){rows + first, rows + last};
}

void queries_answer(query_list *list, query *subject, pk_symbol *chain, uint32_t count)
{
    pk_symbol alone = {.file = subject->file, .line = subject->line};
    if (subject->function != PK_NONE) {
        if (!count) {
            chain = &alone;
            count = 1;
        }
        pk_symbol function = list->functions.rows[subject->function];
        function.file = chain[count - 1].file;
        function.line = chain[count - 1].line;
        if (!function.start_line)
            function.start_line = chain[count - 1].start_line;
        chain[count - 1] = function;
    } else if (!count && subject->bounds.size) {
        alone =
            (pk_symbol){.name = "", .start = subject->bounds.start, .length = subject->bounds.size};
        chain = &alone;
        count = 1;
    }
    subject->answered = true;
    list->lookup->answer(list->lookup, subject->question, subject->address,
                         (pk_array){chain, count, sizeof *chain});
}
