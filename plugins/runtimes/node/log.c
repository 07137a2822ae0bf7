#include "log.h"

#include "base/system.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

enum {
    READ_SIZE = 256 << 10,
    /* One line holds a whole script. Of a longer one, only the start counts. */
    LINE_LIMIT = 64 << 20
};

v8_log *log_create(int fd, int32_t pid, uint64_t began)
{
    v8_log *self = PK_NEW(v8_log);
    *self = (v8_log){.fd = fd, .pid = pid, .began = began};
    return self;
}

static uint64_t size_of(const v8_log *self)
{
    struct stat status;
    return fstat(self->fd, &status) == 0 ? (uint64_t)status.st_size : 0;
}

static void give_back(const v8_log *self, uint64_t offset, uint64_t size)
{
    fallocate(self->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)offset, (off_t)size);
}

void log_destroy(v8_log *self)
{
    give_back(self, 0, size_of(self));
    fcntl(self->fd, F_ADD_SEALS, F_SEAL_WRITE);
    close(self->fd);
    pk_vector_clear(&self->text);
    isolate_clear(&self->isolate);
    free(self);
}

bool log_is_closed(v8_log *self)
{
    return self->is_closed = self->is_closed || flock(self->fd, LOCK_SH | LOCK_NB) == 0;
}

static void drop_used_text(v8_log *self)
{
    pk_scratch *text = &self->text;
    text->count = self->searched = PK_MIN(text->count - self->used, LINE_LIMIT);
    if (self->used)
        memmove(text->rows, text->rows + self->used, text->count);
    self->used = 0;
    if (!text->count && text->capacity > 4 * READ_SIZE)
        pk_vector_clear(text);
}

/* False if there was nothing new. */
static bool read_more(v8_log *self)
{
    pk_scratch *text = &self->text;
    drop_used_text(self);
    uint64_t now = pk_now(CLOCK_MONOTONIC);
    /* A read past the end can give zeros for a page that is being added just then. */
    uint64_t size = size_of(self);
    size_t wanted = size > self->offset ? PK_MIN(size - self->offset, READ_SIZE) : 0;
    pk_reserve(text, text->count + wanted);
    ssize_t got =
        wanted ? pread(self->fd, text->rows + text->count, wanted, (off_t)self->offset) : 0;
    if (got < READ_SIZE)
        self->read_at = now;
    if (got <= 0)
        return false;
    uint64_t block = self->offset / READ_SIZE;
    text->count += (uint32_t)got;
    self->offset += (uint64_t)got;
    if (self->offset / READ_SIZE > block)
        give_back(self, block * READ_SIZE, READ_SIZE);
    return true;
}

/* False if it has stopped at a line from after `time`. */
static bool use_lines(v8_log *self, uint64_t time)
{
    while (self->used + self->searched < self->text.count) {
        char *line = self->text.rows + self->used;
        char *end =
            memchr(line + self->searched, '\n', self->text.count - self->used - self->searched);
        if (!end)
            break;
        *end = '\0';
        if (self->began + isolate_time_of(line) * 1000 > time) {
            *end = '\n';
            return false;
        }
        isolate_read(&self->isolate, line);
        self->used += (uint32_t)(end - line) + 1;
        self->searched = 0;
    }
    return true;
}

bool log_advance(v8_log *self, uint64_t time)
{
    bool goes_on = true;
    while (use_lines(self, time) && time > self->read_at) {
        /* Asked first, so that nothing can be written after the last read. */
        bool is_closed = log_is_closed(self);
        if (!read_more(self)) {
            goes_on = !is_closed;
            break;
        }
    }
    isolate_flush(&self->isolate);
    return goes_on;
}
