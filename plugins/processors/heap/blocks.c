#include "blocks.h"

enum {
    FEW_BLOCKS = 1024
};

block *blocks_find(block_set *set, uint64_t key)
{
    block *found = pk_table_find(&set->table, &key);
    return found && found->order ? found : NULL;
}

void blocks_add(block_set *set, block added)
{
    bool is_new;
    *pk_table_put(&set->table, &added.key, &is_new) = added;
    set->freed -= !is_new;
}

void blocks_remove(block_set *set, block *removed)
{
    removed->order = 0;
    if (++set->freed < FEW_BLOCKS || set->freed < set->table.count / 2)
        return;
    block_set kept = {0};
    PK_EACH (row, &set->table)
        if (row->order)
            blocks_add(&kept, *row);
    pk_table_clear(&set->table);
    *set = kept;
}
