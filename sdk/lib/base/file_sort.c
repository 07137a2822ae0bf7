#include "base/file_sort.h"

#include "base/system.h"

#include <errno.h>

enum {
    RUN_ROWS = 1 << 17,
    READ_ROWS = 128
};

/* A sorted part of the file, while it is merged with the others. */
struct run {
    off_t next; /* what has yet to be read */
    off_t end;
    char *buffer;
    size_t used; /* bytes of the buffer */
    size_t size;
};

struct merge {
    int fd;
    size_t row_size;
    int (*compare)(const void *, const void *);
    PK_VECTOR(struct run) heap;
};

static bool is_whole(ssize_t done, size_t size)
{
    errno = done < 0 ? errno : ENOSPC;
    return done == (ssize_t)size;
}

static bool sort_runs(struct merge *merge)
{
    off_t size = lseek(merge->fd, 0, SEEK_END);
    PK_AUTO_FREE char *rows = pk_reallocate(NULL, RUN_ROWS, merge->row_size);
    for (off_t at = 0; at < size;) {
        size_t length = PK_MIN((size_t)(size - at), RUN_ROWS * merge->row_size);
        if (!is_whole(pread(merge->fd, rows, length, at), length))
            return false;
        qsort(rows, length / merge->row_size, merge->row_size, merge->compare);
        if (!is_whole(pwrite(merge->fd, rows, length, at), length))
            return false;
        pk_push(&merge->heap, (struct run){.next = at, .end = at + (off_t)length});
        at += (off_t)length;
    }
    return true;
}

static bool refill(const struct merge *merge, struct run *run)
{
    run->used = 0;
    run->size = PK_MIN((size_t)(run->end - run->next), READ_ROWS * merge->row_size);
    ssize_t done = pread(merge->fd, run->buffer, run->size, run->next);
    run->next += (off_t)run->size;
    return is_whole(done, run->size);
}

static bool comes_before(const struct merge *merge, uint32_t first, uint32_t second)
{
    const struct run *a = &merge->heap.rows[first], *b = &merge->heap.rows[second];
    return merge->compare(a->buffer + a->used, b->buffer + b->used) < 0;
}

static void sift_down(struct merge *merge, uint32_t at)
{
    for (uint32_t child; (child = 2 * at + 1) < merge->heap.count; at = child) {
        child += child + 1 < merge->heap.count && comes_before(merge, child + 1, child);
        if (!comes_before(merge, child, at))
            return;
        struct run moved = merge->heap.rows[at];
        merge->heap.rows[at] = merge->heap.rows[child];
        merge->heap.rows[child] = moved;
    }
}

static bool merge_runs(struct merge *merge, FILE *sorted)
{
    size_t buffer_size = READ_ROWS * merge->row_size;
    PK_AUTO_FREE char *buffers = pk_reallocate(NULL, merge->heap.count, buffer_size);
    for (uint32_t i = merge->heap.count; i-- > 0;) {
        merge->heap.rows[i].buffer = buffers + i * buffer_size;
        if (!refill(merge, &merge->heap.rows[i]))
            return false;
        sift_down(merge, i);
    }
    for (struct run *first = merge->heap.rows; merge->heap.count; sift_down(merge, 0)) {
        if (fwrite_unlocked(first->buffer + first->used, merge->row_size, 1, sorted) != 1 ||
            ((first->used += merge->row_size) == first->size && !refill(merge, first)))
            return false;
        if (!first->size)
            *first = merge->heap.rows[--merge->heap.count];
    }
    return fflush(sorted) == 0;
}

pk_error *pk_sort_file(FILE **file, size_t row_size, int (*compare)(const void *, const void *))
{
    struct merge merge = {.fd = fileno(*file), .row_size = row_size, .compare = compare};
    pk_error *error = sort_runs(&merge) ? NULL : pk_fail_temporary(errno);
    FILE *sorted = NULL;
    if (!error && merge.heap.count > 1 && !(error = pk_temporary_file(&sorted))) {
        error = merge_runs(&merge, sorted) ? NULL : pk_fail_temporary(errno);
        fclose(error ? sorted : *file);
        *file = error ? *file : sorted;
    }
    pk_vector_clear(&merge.heap);
    return error;
}
