#include "perf_data/recognize.h"

#include "base/system.h"

#include <fcntl.h>
#include <zlib.h>

bool pk_perf_is_recording(const void *bytes, size_t size)
{
    if (!pk_begins_with(bytes, size, PK_GZIP_MAGIC))
        return pk_perf_has_magic(bytes, size) ||
               pk_begins_with(bytes, size, PK_PERF_BIG_ENDIAN_MAGIC);
    uint8_t magic[PK_PERF_MAGIC_SIZE];
    z_stream gzip = {
        .next_in = (Bytef *)bytes, .avail_in = size, .next_out = magic, .avail_out = sizeof magic};
    if (inflateInit2(&gzip, PK_GZIP_WINDOW) != Z_OK)
        pk_out_of_memory();
    inflate(&gzip, Z_SYNC_FLUSH);
    inflateEnd(&gzip);
    return pk_perf_has_magic(magic, sizeof magic - gzip.avail_out);
}

static bool folder_has(const char *folder, const char *name)
{
    PK_AUTO_FREE char *path = pk_format("%s/%s", folder, name);
    return access(path, F_OK) == 0;
}

bool pk_perf_is_folder(const char *path)
{
    return folder_has(path, PK_PERF_MAIN_PART) &&
           (folder_has(path, PK_PERF_MAIN_PART ".0") || folder_has(path, "kcore_dir"));
}

bool pk_perf_holds_recording(const char *path)
{
    uint8_t head[4096];
    PK_AUTO_CLOSE int fd = pk_open_regular(AT_FDCWD, path);
    ssize_t size = fd < 0 ? 0 : read(fd, head, sizeof head);
    return size > 0 ? pk_perf_is_recording(head, (size_t)size) : pk_perf_is_folder(path);
}
