#include "places.h"

#include "base/sort.h"

void places_sort(place_list *list)
{
    pk_sort_by_number(&list->places, address, NULL);
}

static place *first_from(place *low, place *high, uint64_t address)
{
    while (low < high) {
        place *middle = low + (high - low) / 2;
        if (middle->address < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

place_span places_between(const place_list *list, uint64_t start, uint64_t end)
{
    if (start < list->code_start || end <= start)
        return (place_span){NULL, NULL};
    place *last = list->places.rows + list->places.count;
    place *first = first_from(list->places.rows, last, start);
    bool none = first == last || first->address >= end;
    return (place_span){first, none ? first : first_from(first, last, end)};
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
