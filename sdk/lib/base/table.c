#include "base/table.h"

enum {
    FIRST_SLOT_COUNT = 16
};

static void place(pk_slot *slots, uint32_t mask, pk_slot slot)
{
    uint32_t at = slot.hash & mask;
    while (slots[at].row)
        at = (at + 1) & mask;
    slots[at] = slot;
}

static void double_slots(pk_table_core *table)
{
    size_t old_count = table->slots ? (size_t)table->mask + 1 : 0;
    size_t new_count = old_count ? old_count * 2 : FIRST_SLOT_COUNT;
    if (new_count - 1 > UINT32_MAX)
        pk_out_of_memory();
    pk_slot *slots = pk_allocate_resident(new_count, sizeof *slots);
    table->mask = (uint32_t)(new_count - 1);
    for (size_t i = 0; i < old_count; i++)
        if (table->slots[i].row)
            place(slots, table->mask, table->slots[i]);
    free(table->slots);
    table->slots = slots;
}

uint32_t pk_table_add_(pk_table_core *table, uint32_t hash, size_t row_size)
{
    if (!table->slots || table->count >= table->mask / 4 * 3)
        double_slots(table);
    uint32_t index = table->count++;
    table->rows = pk_vector_room_(table->rows, &table->capacity, table->count, row_size);
    memset((char *)table->rows + index * row_size, 0, row_size);
    place(table->slots, table->mask, (pk_slot){hash, index + 1});
    return index;
}

void pk_table_clear_(pk_table_core *table)
{
    free(table->rows);
    free(table->slots);
    *table = (pk_table_core){0};
}
