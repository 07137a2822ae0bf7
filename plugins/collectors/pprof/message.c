#include "message.h"

#include "base/text.h"

#include <inttypes.h>

#define ENTRY_LIMIT 8000000 /* fields beside the samples, with those of each location */
#define SAMPLE_SIZE_LIMIT (UINT64_C(4) << 20)

enum wire_type {
    VARINT = 0,
    FIXED_64 = 1,
    SIZED = 2,
    FIXED_32 = 5
};

enum field_number {
    SAMPLE_TYPE = 1,
    SAMPLE = 2,
    LOCATION = 4,
    STRING = 6,
    PERIOD_TYPE = 11,
    COMMENT = 13,
    LAST_KNOWN = 15
};

enum {
    TYPE_FIELDS = 3,
    LINE_FIELDS = 3,
    LOCATION_FIELDS = 3, /* beside its lines */
    FUNCTION_FIELDS = 5
};

/* How many sound fields make a profile of a file, with a sample type among them and without. */
enum {
    FEW_FIELDS = 3,
    MANY_FIELDS = 16
};

typedef struct field {
    uint64_t number;
    uint32_t type;
    pk_cursor payload; /* if it is sized */
} field;

static field take_field(pk_cursor *cursor)
{
    uint64_t key = pk_cursor_uleb128(cursor);
    field taken = {key >> 3, key & 7, pk_cursor_over(NULL, 0, 0)};
    if (taken.type == VARINT)
        pk_cursor_uleb128(cursor);
    else if (taken.type == SIZED)
        taken.payload = pk_cursor_part(cursor, pk_cursor_uleb128(cursor));
    else if (taken.type == FIXED_64 || taken.type == FIXED_32)
        pk_cursor_bytes(cursor, taken.type == FIXED_64 ? 8 : 4);
    else
        cursor->failed = true;
    cursor->failed |= !taken.number;
    return taken;
}

static bool has_its_type(field top)
{
    bool is_sized = top.number <= STRING || top.number == PERIOD_TYPE;
    return top.type == (is_sized ? SIZED : VARINT) || (top.number == COMMENT && top.type == SIZED);
}

/* A sample type holds only numbers, which tells it from the first field of other formats. */
static bool holds_only_numbers(pk_cursor payload)
{
    bool only_numbers = true;
    while (pk_cursor_left(&payload) && !payload.failed) {
        field part = take_field(&payload);
        only_numbers &= part.type == VARINT && part.number <= TYPE_FIELDS;
    }
    return only_numbers && !payload.failed;
}

bool message_begins(pk_cursor head)
{
    bool has_sample_type = false;
    bool has_control_byte = false;
    for (const uint8_t *next = head.next; next < head.end && !has_control_byte; next++)
        has_control_byte = *next < '\t' || (*next > '\r' && *next < '\033');
    for (uint32_t count = 1; has_control_byte; count++) {
        field top = take_field(&head);
        if (head.failed || top.number > LAST_KNOWN || !has_its_type(top) ||
            (top.number == SAMPLE_TYPE && !holds_only_numbers(top.payload)))
            break;
        has_sample_type |= top.number == SAMPLE_TYPE;
        if (count >= (has_sample_type ? FEW_FIELDS : MANY_FIELDS))
            return true;
    }
    return false;
}

/* The fields of a message beyond those that it usually has. The decoder keeps unknown ones too. */
static uint64_t extra_fields(pk_cursor payload, uint64_t usual)
{
    uint64_t count = 0;
    for (; pk_cursor_left(&payload) && !payload.failed; count++)
        take_field(&payload);
    return count - PK_MIN(count, usual);
}

static uint64_t entries_of(field top)
{
    if (top.number == COMMENT)
        return 1 + pk_cursor_left(&top.payload);
    if (top.number >= STRING && top.number != PERIOD_TYPE)
        return 1;
    uint64_t entries =
        1 + extra_fields(top.payload, top.number == LOCATION ? LOCATION_FIELDS : FUNCTION_FIELDS);
    while (top.number == LOCATION && pk_cursor_left(&top.payload) && !top.payload.failed)
        entries += extra_fields(take_field(&top.payload).payload, LINE_FIELDS);
    return entries;
}

bool message_open(message *self, pk_import *import, pk_cursor content)
{
    *self = (message){.import = import, .rest = content};
    PK_AUTO_VECTOR pk_bytes tables = {0};
    uint64_t entries = 0;
    uint64_t samples = 0;
    pk_import_set_place(import, "offset");
    while (pk_cursor_left(&content) && !import->error) {
        const uint8_t *start = content.next;
        import->position = pk_cursor_offset(&content);
        field top = take_field(&content);
        if (content.failed || (top.number <= LAST_KNOWN && !has_its_type(top)))
            pk_import_fail(import, "the profile is damaged or cut short; copy or write it again");
        else if (top.number == SAMPLE)
            pk_import_allows(import, ++samples, PK_IMPORT_SAMPLE_LIMIT, "samples");
        else if (pk_import_allows(import, entries += entries_of(top), ENTRY_LIMIT,
                                  "locations, lines, functions and strings"))
            pk_append(&tables, start, (size_t)(content.next - start));
    }
    pk_import_leave_place(import);
    if (!import->error)
        self->profile = perftools__profiles__profile__unpack(NULL, tables.count, tables.rows);
    if (!self->profile)
        pk_import_fail(import,
                       "a mapping, location or function is damaged; copy or write it again");
    else if (!self->profile->n_string_table || *self->profile->string_table[0])
        pk_import_fail(import, "its string table is missing or does not begin with an empty "
                               "string; if the file is cut short, copy or write it again");
    return !import->error;
}

static void release_sample(message *self)
{
    if (self->sample)
        perftools__profiles__sample__free_unpacked(PK_TAKE(self->sample), NULL);
}

void message_clear(message *self)
{
    release_sample(self);
    if (self->profile)
        perftools__profiles__profile__free_unpacked(self->profile, NULL);
}

const pprof_sample *message_next_sample(message *self)
{
    release_sample(self);
    while (pk_cursor_left(&self->rest) && !self->import->error && !self->sample) {
        self->import->position = pk_cursor_offset(&self->rest);
        field top = take_field(&self->rest);
        size_t size = pk_cursor_left(&top.payload);
        if (top.number != SAMPLE ||
            !pk_import_allows(self->import, size, SAMPLE_SIZE_LIMIT, "bytes in one sample"))
            continue;
        self->sample = perftools__profiles__sample__unpack(NULL, size, top.payload.next);
        if (!self->sample)
            pk_import_fail(self->import, "the sample is damaged; copy or write the file again");
    }
    return self->sample;
}

const char *message_text(const message *self, int64_t index)
{
    if ((uint64_t)index >= self->profile->n_string_table)
        pk_import_fail(self->import, "there is no string %" PRId64 " among the %zu in its table",
                       index, self->profile->n_string_table);
    /* Interning charges each use, since one long string can stand in a million places. */
    return pk_import_text(self->import,
                          self->import->error ? "" : self->profile->string_table[index]);
}
