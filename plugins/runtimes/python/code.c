#include "code.h"

#include "base/text.h"
#include "lines.h"
#include "text.h"

enum {
    LINE_TABLE_LIMIT = 4 << 20,
    CACHE_LIMIT = 32 << 20 /* bytes; a program may compile new code for ever */
};

static struct code_key key_of(const struct layout *at, const pk_piece *code, uint64_t name_hash)
{
    return (struct code_key){code->address,
                             pk_piece_number(code, at->code_name, 8),
                             pk_piece_number(code, at->code_file, 8),
                             pk_piece_number(code, at->code_lines, 8),
                             pk_piece_number(code, at->code_first_line, 4),
                             name_hash};
}

static void read_lines(const struct cpython *python, struct code *code)
{
    const pk_process *process = python->process;
    const struct layout *at = &python->at;
    uint8_t bytes[PK_STEP_SIZE_LIMIT];
    pk_piece table = {.bytes = bytes};
    table.size = process->read(process, code->key.lines, bytes, sizeof bytes);
    uint64_t size = pk_piece_number(&table, at->bytes_length, 8);
    if (pk_piece_number(&table, at->object_type, 8) == python->bytes_type &&
        size <= LINE_TABLE_LIMIT)
        code->lines.count = process->read(process, code->key.lines + at->bytes_data,
                                          pk_reserve(&code->lines, size), size);
}

/* A freed object begins with 0 or with a link of a free list, in place of its count of references.
 */
static bool is_alive(const struct cpython *python, const struct code_key *key)
{
    uint8_t bytes[PK_STEP_SIZE_LIMIT];
    pk_piece code = {.address = key->address, .bytes = bytes};
    code.size = python->process->read(python->process, key->address, bytes, sizeof bytes);
    uint64_t count = pk_piece_number(&code, 0, 8);
    bool is_freed = !python->is_free_threaded && (!count || (count >> 40 && !(count >> 48)));
    struct code_key now = key_of(&python->at, &code, key->name_hash);
    return !is_freed && memcmp(&now, key, sizeof now) == 0;
}

static void clear_code(struct code *code)
{
    free(PK_TAKE(code->name));
    free(PK_TAKE(code->file));
    pk_vector_clear(&code->lines);
}

/* An object that is still there afterwards has kept alive all that was read. */
static void read_code(const struct cpython *python, struct code *code, pk_array seen_name)
{
    code->name = text_read(python, code->key.name);
    code->file = text_read(python, code->key.file);
    read_lines(python, code);
    if (!code->name || !is_alive(python, &code->key) ||
        (seen_name.count && strncmp(code->name, seen_name.rows, seen_name.count) != 0))
        clear_code(code);
}

static uint32_t find_code(struct code_cache *cache, const struct cpython *python,
                          const pk_piece *object, const pk_piece *name)
{
    bool is_whole, added;
    pk_array seen = text_in_piece(python, name, &is_whole);
    struct code_key key =
        key_of(&python->at, object, seen.count ? pk_hash(seen.rows, seen.count) : 0);
    uint32_t index = pk_table_intern(&cache->codes, &key, &added);
    struct code *code = &cache->codes.rows[index];
    if (!added)
        return index;
    read_code(python, code, seen);
    if (!code->name && is_whole)
        code->name = pk_format("%.*s", (int)seen.count, (const char *)seen.rows);
    cache->bytes +=
        sizeof *code + code->lines.capacity + strlen(code->name ?: "") + strlen(code->file ?: "");
    return index;
}

uint32_t code_frame(struct code_cache *cache, const struct cpython *python, const pk_piece *object,
                    const pk_piece *name, uint32_t offset)
{
    if (cache->bytes > CACHE_LIMIT)
        code_cache_clear(cache);
    struct place place = {find_code(cache, python, object, name), offset};
    const struct code *code = &cache->codes.rows[place.code];
    if (!code->name)
        return PK_NONE;
    bool added;
    uint32_t *frame = &pk_table_put(&cache->frames, &place, &added)->frame;
    if (!added)
        return *frame;
    uint32_t first = (uint32_t)code->key.first_line;
    pk_cursor table = pk_cursor_over(code->lines.rows, code->lines.count, 0);
    pk_symbol symbol = {.name = code->name, .file = code->file, .start_line = first};
    if (code->file)
        symbol.line = offset == BEFORE_START ? first : line_of(python->minor, table, first, offset);
    cache->bytes += sizeof *cache->frames.rows;
    return *frame = python->process->frame(python->process, PK_FRAME_INTERPRETED,
                                           (pk_array){&symbol, 1, sizeof symbol});
}

void code_cache_clear(struct code_cache *cache)
{
    PK_EACH (code, &cache->codes)
        clear_code(code);
    pk_table_clear(&cache->codes);
    pk_table_clear(&cache->frames);
    cache->bytes = 0;
}
