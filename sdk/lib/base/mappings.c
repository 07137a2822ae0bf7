#include "base/mappings.h"

/* A mapping in the middle of another makes three of one. */
enum {
    MOST_ADDED = 2
};

/* The index of the first mapping that ends above an address. */
static uint32_t first_above(const pk_mappings *mappings, uint64_t address)
{
    uint32_t low = 0;
    for (uint32_t high = mappings->count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (mappings->rows[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const pk_mapping *pk_mappings_find(const pk_mappings *mappings, uint64_t address)
{
    uint32_t index = first_above(mappings, address);
    if (index == mappings->count || mappings->rows[index].start > address)
        return NULL;
    return &mappings->rows[index];
}

/* JIT compilers announce the same pages again each time that they make them executable. */
static bool is_covered(const pk_mappings *mappings, pk_mapping mapping)
{
    const pk_mapping *known = pk_mappings_find(mappings, mapping.start);
    return known && known->end >= mapping.end && known->module == mapping.module &&
           known->start - known->offset == mapping.start - mapping.offset;
}

void pk_mappings_clear(pk_mappings *mappings)
{
    free(mappings->buffer);
    mappings->buffer = mappings->rows = NULL;
    mappings->buffer_size = mappings->count = 0;
}

/* Gives it these mappings, which may be its own, with `margin` free rows on each side. */
static void lay_out(pk_mappings *mappings, const pk_mapping *rows, uint32_t count, uint32_t margin)
{
    pk_mapping *buffer = pk_reallocate(NULL, count + 2 * (size_t)margin, sizeof *buffer);
    if (count)
        memcpy(buffer + margin, rows, count * sizeof *buffer);
    free(mappings->buffer);
    mappings->buffer = buffer;
    mappings->buffer_size = count + 2 * margin;
    mappings->rows = buffer + margin;
    mappings->count = count;
}

void pk_mappings_copy(pk_mappings *mappings, const pk_mappings *original)
{
    lay_out(mappings, original->rows, original->count, MOST_ADDED);
}

/* Puts pieces in place of the rows from `first` to `past`, by moving the shorter side. */
static void splice(pk_mappings *mappings, uint32_t first, uint32_t past, const pk_mapping *pieces,
                   uint32_t piece_count)
{
    pk_mapping *rows = mappings->rows;
    uint32_t after = mappings->count - past;
    if (first < after) {
        mappings->rows = rows + past - piece_count - first;
        memmove(mappings->rows, rows, first * sizeof *rows);
    } else {
        memmove(rows + first + piece_count, rows + past, after * sizeof *rows);
    }
    memcpy(mappings->rows + first, pieces, piece_count * sizeof *rows);
    mappings->count = first + piece_count + after;
}

enum pk_mappings_change pk_mappings_add(pk_mappings *mappings, pk_mapping mapping)
{
    if (mapping.start >= mapping.end || is_covered(mappings, mapping))
        return PK_MAPPINGS_UNCHANGED;
    uint32_t count = mappings->count;
    size_t before = mappings->buffer ? (size_t)(mappings->rows - mappings->buffer) : 0;
    if (before < MOST_ADDED || mappings->buffer_size - before - count < MOST_ADDED)
        lay_out(mappings, mappings->rows, count, count / 2 + MOST_ADDED);
    const pk_mapping *rows = mappings->rows;
    uint32_t first = first_above(mappings, mapping.start);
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
    splice(mappings, first, past, pieces, piece_count);
    return first < past ? PK_MAPPINGS_CODE_REPLACED : PK_MAPPINGS_GAP_FILLED;
}
