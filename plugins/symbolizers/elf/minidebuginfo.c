#include "minidebuginfo.h"

#include "elf/section.h"

#include <lzma.h>

enum {
    SIZE_LIMIT = 128 << 20,
    STEP = 256 << 10
};

pk_error *minidebuginfo_open(const pk_elf *binary, pk_elf **embedded)
{
    pk_cursor packed = pk_elf_section_bytes(binary, ".gnu_debugdata");
    if (!pk_cursor_left(&packed))
        return NULL;
    PK_AUTO_VECTOR pk_bytes image = {0};
    lzma_stream stream = {.next_in = packed.next, .avail_in = pk_cursor_left(&packed)};
    lzma_ret state = lzma_stream_decoder(&stream, SIZE_LIMIT, 0);
    while (state == LZMA_OK && image.count < SIZE_LIMIT) {
        stream.next_out = pk_extend(&image, STEP);
        stream.avail_out = STEP;
        state = lzma_code(&stream, LZMA_FINISH);
        image.count -= stream.avail_out;
    }
    lzma_end(&stream);
    pk_error *error = state == LZMA_STREAM_END
                          ? pk_elf_open_image(PK_ARRAY_OF(&image), binary->path, embedded)
                          : pk_fail("damaged, or larger than %s", pk_byte_size(SIZE_LIMIT).text);
    return pk_error_wrap(error, "%s: section .gnu_debugdata", binary->path);
}
