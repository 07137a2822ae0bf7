#include "window.h"

enum {
    READ_AHEAD = 32 << 10
};

pk_cursor window_read(window *self, uint64_t offset, size_t size)
{
    if (offset < self->offset || offset - self->offset + size > self->bytes.count) {
        pk_reserve(&self->bytes, size + READ_AHEAD);
        ssize_t got = pread(self->fd, self->bytes.rows, size + READ_AHEAD, (off_t)offset);
        self->bytes.count = got > 0 ? (uint32_t)got : 0;
        self->offset = offset;
    }
    size_t skipped = offset - self->offset;
    return pk_cursor_over(self->bytes.rows + skipped, PK_MIN(size, self->bytes.count - skipped),
                          offset);
}
