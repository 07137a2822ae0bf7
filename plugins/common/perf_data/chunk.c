#include "base/pool.h"
#include "perf_data/chunk_layout.h"

#define CHUNK_MAGIC "PROFKIT"
#define PIECE_CONTINUES 1
#define VARINT_BITS 7
#define VARINT_MORE 0x80

/* A text is one of these, or TEXT_REPEATED plus the number of an earlier text of its chunk. */
enum text_code {
    TEXT_ABSENT = 0,
    TEXT_FOLLOWS = 1,
    TEXT_REPEATED = 2
};

typedef struct piece_header {
    char magic[sizeof CHUNK_MAGIC];
    uint16_t kind;
    uint16_t flags;
    uint32_t size;
} piece_header;

/* ---- Writing ---- */

typedef struct writer {
    pk_bytes bytes;
    pk_pool texts;
} writer;

static void write_number(writer *out, uint64_t number)
{
    for (; number >= VARINT_MORE; number >>= VARINT_BITS)
        pk_push(&out->bytes, (uint8_t)(number | VARINT_MORE));
    pk_push(&out->bytes, (uint8_t)number);
}

static void write_bytes(writer *out, const void *bytes, size_t size)
{
    write_number(out, size);
    pk_append(&out->bytes, bytes, size);
}

static void write_text(writer *out, const char *text)
{
    if (!text) {
        write_number(out, TEXT_ABSENT);
        return;
    }
    uint32_t known = out->texts.texts.count;
    uint32_t number = pk_pool_number(&out->texts, text, strlen(text));
    write_number(out, number < known ? TEXT_REPEATED + number : TEXT_FOLLOWS);
    if (number >= known)
        pk_append(&out->bytes, text, strlen(text) + 1);
}

static void write_identity(writer *out, const pk_module_identity *identity)
{
    write_text(out, identity->path ? identity->path : "");
    write_number(out, identity->inode);
    write_number(out, identity->inode_generation);
    write_number(out, identity->kind);
    write_bytes(out, identity->build_id, PK_MIN(identity->build_id_size, PK_BUILD_ID_MAX));
}

static uint64_t count_symbols(pk_array ranges)
{
    uint64_t count = 0;
    PK_EACH_ROW (pk_named_range, range, ranges)
        count += range->symbols.count;
    return count;
}

static void write_start_lines(writer *out, pk_array ranges)
{
    write_number(out, count_symbols(ranges));
    PK_EACH_ROW (pk_named_range, range, ranges)
        PK_EACH_ROW (pk_symbol, symbol, range->symbols)
            write_number(out, symbol->start_line);
}

static void write_fields(writer *out, const pk_layout *layout, const void *structure)
{
    for (const pk_field *field = layout->fields; field->type != PK_FIELD_END; field++) {
        const void *at = (const char *)structure + field->offset;
        const pk_array *array = at;
        const char *const *text = at;
        uint64_t word;
        switch (field->type) {
        case PK_FIELD_U16:
            write_number(out, *(const uint16_t *)at);
            break;
        case PK_FIELD_U32:
        case PK_FIELD_ID:
            write_number(out, (uint32_t)(*(const uint32_t *)at + (field->type == PK_FIELD_ID)));
            break;
        case PK_FIELD_U64:
            memcpy(&word, at, sizeof word);
            write_number(out, word);
            break;
        case PK_FIELD_TEXT:
        case PK_FIELD_OPTIONAL_TEXT:
            write_text(out, *text || field->type == PK_FIELD_OPTIONAL_TEXT ? *text : "");
            break;
        case PK_FIELD_BYTES:
            write_bytes(out, array->rows, array->count);
            break;
        case PK_FIELD_IDENTITY:
            write_identity(out, at);
            break;
        case PK_FIELD_START_LINES:
            write_start_lines(out, *array);
            break;
        default:
            write_number(out, array->count);
            for (uint32_t i = 0; i < array->count; i++)
                write_fields(out, field->row, pk_array_row(*array, i));
        }
    }
}

static void write_pieces(pk_bytes *out, uint32_t kind, pk_bytes chunk, bool in_pipe)
{
    const uint64_t no_entries = 0;
    size_t lead = sizeof(struct perf_event_header) + sizeof(piece_header);
    lead += in_pipe ? sizeof no_entries : 0;
    for (size_t at = 0; at < chunk.count; at += PK_PERF_RECORD_LIMIT - lead) {
        size_t size = PK_MIN(chunk.count - at, PK_PERF_RECORD_LIMIT - lead);
        size_t padding = -size % sizeof(uint64_t);
        piece_header piece = {CHUNK_MAGIC, kind, at + size < chunk.count ? PIECE_CONTINUES : 0,
                              size};
        struct perf_event_header header = {in_pipe ? PK_PERF_RECORD_ID_INDEX
                                                   : PK_PERF_RECORD_EVENT_TYPE,
                                           0, lead + size + padding};
        pk_append(out, &header, sizeof header);
        if (in_pipe)
            pk_append(out, &no_entries, sizeof no_entries);
        pk_append(out, &piece, sizeof piece);
        pk_append(out, chunk.rows + at, size);
        memset(pk_extend(out, padding), 0, padding);
    }
}

bool pk_chunk_write(pk_bytes *out, const pk_record *record, bool in_pipe)
{
    const pk_layout *layout = pk_chunk_layout(record->kind);
    if (!layout || record->size < layout->size)
        return false;
    writer chunk = {0};
    write_fields(&chunk, &pk_chunk_header_layout, record);
    write_fields(&chunk, layout, record);
    bool fits = chunk.bytes.count <= PK_CHUNK_LIMIT;
    if (fits)
        write_pieces(out, record->kind, chunk.bytes, in_pipe);
    pk_vector_clear(&chunk.bytes);
    pk_pool_clear(&chunk.texts);
    return fits;
}

/* ---- Reading ---- */

typedef struct reader {
    pk_cursor *bytes;
    pk_batch *batch;
    pk_texts texts;
} reader;

static const void *keep(reader *in, const void *bytes, size_t size)
{
    return bytes ? memcpy(pk_batch_allocate(in->batch, size), bytes, size) : NULL;
}

static pk_array read_bytes(reader *in)
{
    uint64_t size = pk_cursor_uleb128(in->bytes);
    const void *bytes = keep(in, pk_cursor_bytes(in->bytes, size), size);
    return (pk_array){bytes, bytes ? (uint32_t)size : 0, 1};
}

static const char *read_text(reader *in, bool optional)
{
    uint64_t code = pk_cursor_uleb128(in->bytes);
    if (code == TEXT_FOLLOWS) {
        const char *text = pk_cursor_text(in->bytes);
        return *pk_push(&in->texts, keep(in, text, strlen(text) + 1));
    }
    if (code >= TEXT_REPEATED && code - TEXT_REPEATED < in->texts.count)
        return in->texts.rows[code - TEXT_REPEATED];
    in->bytes->failed |= code != TEXT_ABSENT || !optional;
    return NULL;
}

static void read_identity(reader *in, pk_module_identity *identity)
{
    identity->path = read_text(in, false);
    identity->inode = pk_cursor_uleb128(in->bytes);
    identity->inode_generation = pk_cursor_uleb128(in->bytes);
    uint64_t kind = pk_cursor_uleb128(in->bytes);
    /* A later profkit may know more kinds. As files, they still get the names that were saved. */
    identity->kind = kind > PK_MODULE_SYMBOLIC ? PK_MODULE_FILE : (uint32_t)kind;
    uint64_t size = pk_cursor_uleb128(in->bytes);
    in->bytes->failed |= kind == PK_MODULE_MARKER || size > PK_BUILD_ID_MAX;
    identity->build_id_size = PK_MIN(size, PK_BUILD_ID_MAX);
    pk_cursor_copy(in->bytes, identity->build_id, identity->build_id_size);
}

static void read_start_lines(reader *in, pk_array ranges)
{
    if (!pk_cursor_left(in->bytes) || pk_cursor_uleb128(in->bytes) != count_symbols(ranges))
        return;
    PK_EACH_ROW (pk_named_range, range, ranges)
        PK_EACH_ROW (pk_symbol, symbol, range->symbols)
            ((pk_symbol *)symbol)->start_line = (uint32_t)pk_cursor_uleb128(in->bytes);
}

static void read_fields(reader *in, const pk_layout *layout, void *structure);

static pk_array read_list(reader *in, const pk_layout *row)
{
    /* Each field takes a byte at least, which bounds the memory that a false count can claim. */
    size_t fields = 0;
    while (row->fields[fields].type != PK_FIELD_END)
        fields++;
    uint64_t count = pk_cursor_uleb128(in->bytes);
    if (!pk_cursor_holds(in->bytes, count, fields))
        count = 0;
    char *rows = memset(pk_batch_allocate(in->batch, count * row->size), 0, count * row->size);
    for (uint64_t i = 0; i < count; i++)
        read_fields(in, row, rows + i * row->size);
    return (pk_array){rows, (uint32_t)count, row->size};
}

static void read_fields(reader *in, const pk_layout *layout, void *structure)
{
    for (const pk_field *field = layout->fields; field->type != PK_FIELD_END; field++) {
        void *at = (char *)structure + field->offset;
        uint64_t word;
        switch (field->type) {
        case PK_FIELD_U16:
            word = pk_cursor_uleb128(in->bytes);
            *(uint16_t *)at = (uint16_t)PK_MIN(word, UINT16_MAX);
            break;
        case PK_FIELD_U32:
        case PK_FIELD_ID:
            *(uint32_t *)at = (uint32_t)pk_cursor_uleb128(in->bytes) - (field->type == PK_FIELD_ID);
            break;
        case PK_FIELD_U64:
            word = pk_cursor_uleb128(in->bytes);
            memcpy(at, &word, sizeof word);
            break;
        case PK_FIELD_TEXT:
        case PK_FIELD_OPTIONAL_TEXT:
            *(const char **)at = read_text(in, field->type == PK_FIELD_OPTIONAL_TEXT);
            break;
        case PK_FIELD_BYTES:
            *(pk_array *)at = read_bytes(in);
            break;
        case PK_FIELD_IDENTITY:
            read_identity(in, at);
            break;
        case PK_FIELD_START_LINES:
            read_start_lines(in, *(const pk_array *)at);
            break;
        default:
            *(pk_array *)at = read_list(in, field->row);
        }
    }
}

bool pk_chunk_read_piece(uint32_t type, pk_cursor body, pk_chunk_piece *piece)
{
    if (type == PK_PERF_RECORD_ID_INDEX ? pk_cursor_u64(&body) != 0
                                        : type != PK_PERF_RECORD_EVENT_TYPE)
        return false;
    piece_header header;
    pk_cursor_copy(&body, &header, sizeof header);
    *piece = (pk_chunk_piece){header.kind, header.flags & PIECE_CONTINUES,
                              pk_cursor_part(&body, header.size)};
    return memcmp(header.magic, CHUNK_MAGIC, sizeof header.magic) == 0;
}

pk_record *pk_chunk_read(pk_batch *batch, uint32_t kind, pk_cursor *bytes)
{
    const pk_layout *layout = pk_chunk_layout(kind);
    if (!layout)
        return NULL;
    pk_record *record = memset(pk_batch_allocate(batch, layout->size), 0, layout->size);
    record->size = layout->size;
    record->kind = kind;
    if (kind == PK_RECORD_MODULE)
        ((pk_module_record *)record)->fd = -1;
    reader in = {.bytes = bytes, .batch = batch};
    read_fields(&in, &pk_chunk_header_layout, record);
    read_fields(&in, layout, record);
    pk_vector_clear(&in.texts);
    return bytes->failed ? NULL : record;
}
