#include "model/space.h"

/* The index of the first mapping that ends above an address. */
static uint32_t first_above(const struct space *space, uint64_t address)
{
    uint32_t low = 0;
    for (uint32_t high = space->mappings.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (space->mappings.rows[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const pk_mapping *space_find(const struct space *space, uint64_t address)
{
    uint32_t index = first_above(space, address);
    if (index == space->mappings.count || space->mappings.rows[index].start > address)
        return NULL;
    return &space->mappings.rows[index];
}

/* JIT compilers announce the same pages again each time that they make them executable. */
static bool is_covered(const struct space *space, pk_mapping mapping)
{
    const pk_mapping *known = space_find(space, mapping.start);
    return known && known->end >= mapping.end && known->module == mapping.module &&
           known->start - known->offset == mapping.start - mapping.offset;
}

bool space_map(struct space *space, pk_mapping mapping)
{
    if (mapping.start >= mapping.end || is_covered(space, mapping))
        return false;
    pk_reserve(&space->mappings, (size_t)space->mappings.count + 2);
    pk_mapping *rows = space->mappings.rows;
    uint32_t count = space->mappings.count;
    uint32_t first = first_above(space, mapping.start);
    uint32_t past = first;
    while (past < count && rows[past].start < mapping.end)
        past++;

    pk_mapping pieces[3];
    uint32_t piece_count = 0;
    if (first < past && rows[first].start < mapping.start) {
        pieces[piece_count] = rows[first];
        pieces[piece_count++].end = mapping.start;
    }
    pieces[piece_count++] = mapping;
    if (first < past && rows[past - 1].end > mapping.end) {
        pk_mapping tail = rows[past - 1];
        tail.offset += mapping.end - tail.start;
        tail.start = mapping.end;
        pieces[piece_count++] = tail;
    }
    memmove(rows + first + piece_count, rows + past, (count - past) * sizeof *rows);
    memcpy(rows + first, pieces, piece_count * sizeof *rows);
    space->mappings.count = count - (past - first) + piece_count;
    return true;
}
