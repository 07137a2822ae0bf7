#include "code.h"

#include "base/sort.h"

static void destroy_code(js_code *self)
{
    pk_vector_clear(&self->stretches);
    pk_vector_clear(&self->inlinings);
    free(self);
}

js_code *code_map_add(code_map *map, uint64_t start, uint64_t end)
{
    uint32_t first = pk_count_up_to(&map->ranges, end, start);
    uint32_t past = pk_count_below(&map->ranges, start, end);
    code_range *rows = pk_reserve(&map->ranges, map->ranges.count + 1);
    for (uint32_t i = first; i < past; i++)
        destroy_code(rows[i].code);
    memmove(rows + first + 1, rows + past, (map->ranges.count - past) * sizeof *rows);
    map->ranges.count = map->ranges.count - (past - first) + 1;
    rows[first] = (code_range){start, end, PK_NEW(js_code)};
    rows[first].code->frame = PK_NONE;
    return rows[first].code;
}

const code_range *code_map_find(const code_map *map, uint64_t address)
{
    uint32_t past = pk_count_up_to(&map->ranges, start, address);
    return past && address < map->ranges.rows[past - 1].end ? &map->ranges.rows[past - 1] : NULL;
}

void code_map_clear(code_map *map)
{
    PK_EACH (range, &map->ranges)
        destroy_code(range->code);
    pk_vector_clear(&map->ranges);
    pk_arena_clear(&map->arena);
}
