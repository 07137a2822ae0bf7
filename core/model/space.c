#include "model/space.h"

/* A mapping in the middle of another makes three of one. */
enum {
    MOST_ADDED = 2
};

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

void space_clear(struct space *space)
{
    free(space->buffer);
    space->buffer = space->mappings.rows = NULL;
    space->buffer_size = space->mappings.count = 0;
}

/* Gives it these mappings, which may be its own, with `margin` free rows on each side. */
static void lay_out(struct space *space, const pk_mapping *rows, uint32_t count, uint32_t margin)
{
    pk_mapping *buffer = pk_reallocate(NULL, count + 2 * (size_t)margin, sizeof *buffer);
    if (count)
        memcpy(buffer + margin, rows, count * sizeof *buffer);
    free(space->buffer);
    space->buffer = buffer;
    space->buffer_size = count + 2 * margin;
    space->mappings.rows = buffer + margin;
    space->mappings.count = count;
}

void space_copy(struct space *space, const struct space *original)
{
    lay_out(space, original->mappings.rows, original->mappings.count, MOST_ADDED);
}

/* Puts pieces in place of the rows from `first` to `past`, by moving the shorter side. */
static void splice(struct space *space, uint32_t first, uint32_t past, const pk_mapping *pieces,
                   uint32_t piece_count)
{
    pk_mapping *rows = space->mappings.rows;
    uint32_t after = space->mappings.count - past;
    if (first < after) {
        space->mappings.rows = rows + past - piece_count - first;
        memmove(space->mappings.rows, rows, first * sizeof *rows);
    } else {
        memmove(rows + first + piece_count, rows + past, after * sizeof *rows);
    }
    memcpy(space->mappings.rows + first, pieces, piece_count * sizeof *rows);
    space->mappings.count = first + piece_count + after;
}

enum space_change space_map(struct space *space, pk_mapping mapping)
{
    if (mapping.start >= mapping.end || is_covered(space, mapping))
        return SPACE_UNCHANGED;
    uint32_t count = space->mappings.count;
    size_t before = space->buffer ? (size_t)(space->mappings.rows - space->buffer) : 0;
    if (before < MOST_ADDED || space->buffer_size - before - count < MOST_ADDED)
        lay_out(space, space->mappings.rows, count, count / 2 + MOST_ADDED);
    const pk_mapping *rows = space->mappings.rows;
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
    splice(space, first, past, pieces, piece_count);
    return first < past ? SPACE_CODE_REPLACED : SPACE_GAP_FILLED;
}
