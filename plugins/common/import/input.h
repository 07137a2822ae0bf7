/* The bytes of a file, a pipe or standard input, which may be gzipped. */
#ifndef PROFKIT_IMPORT_INPUT_H
#define PROFKIT_IMPORT_INPUT_H

#include "base/cursor.h"
#include "base/vector.h"

#define PK_IMPORT_HEAD_SIZE (64 << 10)

/* Reads and unpacks up to `limit` bytes. A NUL follows them, which `count` leaves out. */
pk_error *pk_import_load(const char *path, uint64_t limit, pk_bytes *content);

/* Likewise, what pk_file_reader.recognizes is shown. */
void pk_import_unpack_head(pk_array first_bytes, pk_bytes *content);

bool pk_import_is_utf16(const pk_bytes *content);

/* The content without UTF-8's byte order mark. */
pk_cursor pk_import_skip_mark(const pk_bytes *content);

#endif
