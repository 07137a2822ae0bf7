#include "places.h"

#include "base/sort.h"

void places_sort(place_list *list)
{
    pk_sort_by_number(&list->places, address, NULL);
}

place_span places_between(const place_list *list, uint64_t start, uint64_t end)
{
    if (start < list->code_start || end <= start || !list->places.count)
        return (place_span){NULL, NULL};
    place *rows = list->places.rows;
    uint32_t first = pk_count_below(&list->places, address, start);
    bool none = first == list->places.count || rows[first].address >= end;
    uint32_t last = none ? first : pk_count_below(&list->places, address, end);
    return (place_span){rows + first, rows + last};
}

void places_answer(place_list *list, place *subject, pk_symbol *chain, uint32_t count)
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
        chain[count - 1] = function;
    }
    subject->answered = true;
    list->lookup->answer(list->lookup, subject->question, subject->address,
                         (pk_array){chain, count, sizeof *chain});
}
