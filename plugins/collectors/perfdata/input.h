/* The bytes of a recording, wherever they come from: a file, a pipe or a gzip stream. */
#ifndef PROFKIT_PERFDATA_INPUT_H
#define PROFKIT_PERFDATA_INPUT_H

#include "base/vector.h"
#include "perf_data/file.h"

typedef struct input {
    int fd;
    bool seekable;    /* only a recording in the pipe format may not be */
    bool pipe_format; /* it has no header to speak of; records start at PK_PERF_PIPE_HEADER_SIZE */
    bool foreign;     /* it was refused because it is some other kind of file */
    uint64_t size;    /* 0 if it is not seekable */
} input;

/*
 * Opens a recording, or standard input for "-". Close it even if this fails. It may be a pipe,
 * unless it `is_part` of a folder.
 */
pk_error *input_open(input *source, const char *path, bool is_part);

/* Opens a file of bare records, such as perf writes for each of its threads. */
pk_error *input_open_part(input *source, const char *path);

void input_close(input *source);

/* Reads what there is, up to `size` bytes; none at the end. A pipe ignores `offset`. */
pk_error *input_read(const input *source, uint64_t offset, void *bytes, size_t size, size_t *got);

/* Where the zeros at the end of a file begin; its size if there are none, UINT64_MAX for a pipe. */
uint64_t input_find_trailing_zeros(const input *source);

static inline bool input_holds(const input *source, pk_perf_section section)
{
    return section.offset <= source->size && section.size <= source->size - section.offset;
}

/* Reads a whole section into `bytes`, and sets a cursor over it. `what` names it in errors. */
pk_error *input_read_section(const input *source, pk_perf_section section, const char *what,
                             pk_bytes *bytes, pk_cursor *cursor);

#endif
