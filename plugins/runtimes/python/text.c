#include "text.h"

#include "base/vector.h"

#include <iconv.h>

enum {
    LENGTH_LIMIT = 4096,
    HEADER_LIMIT = 96,
    UTF_8_LIMIT = 4 /* bytes of one character */
};

struct shape {
    uint64_t length;
    uint32_t width; /* of a character; 0 if it is no compact str */
    uint32_t start; /* of the characters */
    bool is_ascii;
};

static struct shape shape_of(const struct cpython *python, const pk_piece *object)
{
    const struct layout *at = &python->at;
    /* The bits for `interned` come first, then three for the width, `compact` and `ascii`. */
    uint32_t skipped = python->is_free_threaded && python->minor >= 14 ? 8 : 2;
    uint64_t state = pk_piece_number(object, at->text_state, 4) >> skipped;
    struct shape shape = {pk_piece_number(object, at->text_length, 8), state & 7, at->text_ascii,
                          state >> 4 & 1};
    if (!shape.is_ascii)
        shape.start += (python->minor < 12 ? 3 : 2) * sizeof(uint64_t);
    if (pk_piece_number(object, at->object_type, 8) != python->text_type || !(state >> 3 & 1) ||
        shape.width > 4 || shape.length > LENGTH_LIMIT)
        shape.width = 0;
    return shape;
}

pk_array text_in_piece(const struct cpython *python, const pk_piece *object, bool *is_whole)
{
    struct shape shape = shape_of(python, object);
    bool has_any = shape.width == 1 && shape.is_ascii && object->size > shape.start;
    uint32_t count = has_any ? PK_MIN(shape.length, object->size - shape.start) : 0;
    *is_whole = has_any && count == shape.length;
    return (pk_array){has_any ? object->bytes + shape.start : NULL, count, 1};
}

static char *encode(uint32_t *characters, size_t length)
{
    size_t left = length * sizeof *characters, room = length * UTF_8_LIMIT;
    char *text = pk_allocate(room + 1, 1), *from = (char *)characters, *to = text;
    iconv_t converter = iconv_open("UTF-8//IGNORE", "UCS-4LE");
    if (converter != (iconv_t)-1) {
        iconv(converter, &from, &left, &to, &room);
        iconv_close(converter);
    }
    return text;
}

char *text_read(const struct cpython *python, uint64_t address)
{
    const pk_process *process = python->process;
    uint8_t bytes[LENGTH_LIMIT * sizeof(uint32_t)];
    pk_piece piece = {.bytes = bytes};
    piece.size = process->read(process, address, bytes, HEADER_LIMIT);
    struct shape shape = shape_of(python, &piece);
    piece.size = shape.length * shape.width;
    if (!shape.width ||
        process->read(process, address + shape.start, bytes, piece.size) != piece.size)
        return NULL;
    uint32_t characters[LENGTH_LIMIT];
    for (uint64_t i = 0; i < shape.length; i++)
        characters[i] = (uint32_t)pk_piece_number(&piece, i * shape.width, shape.width);
    return encode(characters, shape.length);
}
