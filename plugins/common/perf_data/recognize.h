/* Telling recordings from other files and folders. */
#ifndef PROFKIT_PERF_DATA_RECOGNIZE_H
#define PROFKIT_PERF_DATA_RECOGNIZE_H

#include "perf_data/file.h"

#define PK_GZIP_MAGIC "\x1f\x8b"
#define PK_GZIP_WINDOW (MAX_WBITS + 16) /* zlib's way to ask for a gzip header */
#define PK_PERF_BIG_ENDIAN_MAGIC "2ELIFREP"
#define PK_PERF_MAIN_PART "data" /* of a recording that is a folder */

static inline bool pk_begins_with(const void *bytes, size_t size, const char *magic)
{
    return size >= strlen(magic) && memcmp(bytes, magic, strlen(magic)) == 0;
}

static inline bool pk_perf_has_magic(const void *bytes, size_t size)
{
    return pk_begins_with(bytes, size, PK_PERF_MAGIC) ||
           pk_begins_with(bytes, size, PK_PERF_MAGIC_V1);
}

/* Whether a file that begins with these bytes is a recording, which may be gzipped. Needs zlib. */
bool pk_perf_is_recording(const void *bytes, size_t size);

/* Whether the path is one recording, as `perf record --threads` and `--kcore` write it. */
bool pk_perf_is_folder(const char *path);

/* Whether there is a recording of either kind at this path. */
bool pk_perf_holds_recording(const char *path);

#endif
