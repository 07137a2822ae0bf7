#include "translation.h"

#include <limits.h>

enum {
    NOTE_ALIGNMENT = 4,
    HASH_SIZE = 8
};

typedef struct table_reader {
    pk_cursor cursor;
    translation *table;
    uint64_t address; /* each is stored as the step from the one before */
    pk_numbers hot_parts;
    uint64_t hot_index;
} table_reader;

static uint64_t read_number(table_reader *reader)
{
    return pk_cursor_uleb128(&reader->cursor);
}

/* A count of things that take a byte or more each; 0 if they cannot follow. */
static uint64_t read_count(table_reader *reader)
{
    uint64_t count = read_number(reader);
    return pk_cursor_holds(&reader->cursor, count, 1) ? count : 0;
}

/*
 * An original offset is stored doubled, with 1 added for a branch. The first few, which only moved
 * by `skew`, are left out, and a bit for each says whether it is a branch.
 */
static void read_landmarks(table_reader *reader, code_part *part, uint64_t skew)
{
    uint64_t count = read_count(reader);
    uint64_t unmoved = read_count(reader);
    const uint8_t *branch_bits =
        pk_cursor_bytes(&reader->cursor, (unmoved + CHAR_BIT - 1) / CHAR_BIT);
    uint64_t stored = 0;
    part->first = reader->table->landmarks.count;
    for (uint64_t i = 0; i < count && !reader->cursor.failed; i++) {
        reader->address += read_number(reader);
        uint64_t offset = reader->address - part->key;
        if (i < unmoved)
            stored = (offset + skew) << 1 | (branch_bits[i / CHAR_BIT] >> i % CHAR_BIT & 1);
        else
            stored += pk_cursor_sleb128(&reader->cursor);
        landmark read = {(uint32_t)offset, (uint32_t)stored >> 1, stored & 1};
        if (!read.is_branch) {
            pk_cursor_bytes(&reader->cursor, HASH_SIZE);
            read_number(reader); /* the block's index */
        }
        pk_push(&reader->table->landmarks, read);
    }
    part->count = reader->table->landmarks.count - part->first;
}

static code_part *read_address(table_reader *reader)
{
    reader->address += read_number(reader);
    return pk_table_put(&reader->table->parts, &reader->address, NULL);
}

static void read_hot_part(table_reader *reader)
{
    code_part *part = read_address(reader);
    part->owner = part->key;
    pk_push(&reader->hot_parts, part->key);
    pk_cursor_bytes(&reader->cursor, HASH_SIZE);
    read_number(reader); /* how many blocks it had */
    uint64_t other_entries = read_count(reader);
    read_landmarks(reader, part, 0);
    for (; other_entries; other_entries--)
        read_number(reader);
}

static void read_cold_part(table_reader *reader)
{
    code_part *part = read_address(reader);
    reader->hot_index += read_number(reader);
    if (reader->hot_index < reader->hot_parts.count)
        part->owner = reader->hot_parts.rows[reader->hot_index];
    else
        reader->cursor.failed = true;
    read_landmarks(reader, part, read_number(reader));
}

pk_error *translation_read(pk_cursor note, translation *table)
{
    uint64_t name_size = pk_cursor_u32(&note);
    uint32_t content_size = pk_cursor_u32(&note);
    pk_cursor_u32(&note); /* the note's type */
    pk_cursor_bytes(&note, name_size + -name_size % NOTE_ALIGNMENT);

    table_reader reader = {.cursor = pk_cursor_part(&note, content_size), .table = table};
    for (uint64_t left = read_count(&reader); left && !reader.cursor.failed; left--)
        read_hot_part(&reader);
    for (uint64_t left = read_count(&reader); left && !reader.cursor.failed; left--)
        read_cold_part(&reader);
    pk_vector_clear(&reader.hot_parts);
    if (reader.cursor.failed || pk_cursor_left(&reader.cursor))
        return pk_fail("its section " TRANSLATION_SECTION " is damaged, or is not laid out as LLVM "
                       "19 does it; convert the recording with the perf2bolt of the BOLT that "
                       "wrote it");
    return NULL;
}

void translation_clear(translation *table)
{
    pk_table_clear(&table->parts);
    pk_vector_clear(&table->landmarks);
}

const landmark *translation_find(const translation *table, const code_part *part, uint64_t offset)
{
    uint32_t low = part->first, high = part->first + part->count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (table->landmarks.rows[middle].offset <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low > part->first ? &table->landmarks.rows[low - 1] : NULL;
}
