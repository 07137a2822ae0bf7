#include "files.h"

#include "base/system.h"
#include "base/text.h"
#include "perf_data/recognize.h"

#include <fcntl.h>
#include <fts.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    READ_SIZE = 128 << 10
};

static int by_name(const FTSENT **a, const FTSENT **b)
{
    return strverscmp((*a)->fts_name, (*b)->fts_name);
}

static pk_error *walk(FTS *tree, pk_texts *recordings, pk_texts *others, pk_arena *arena)
{
    for (FTSENT *entry; (entry = fts_read(tree));) {
        const char *path = entry->fts_path;
        struct stat status;
        if (entry->fts_level && entry->fts_name[0] == '.') {
            fts_set(tree, entry, FTS_SKIP);
        } else if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR) {
            return pk_fail_errno(entry->fts_errno, "%s", path);
        } else if (entry->fts_info != FTS_DP && pk_perf_holds_recording(path)) {
            fts_set(tree, entry, FTS_SKIP);
            pk_push(recordings, pk_arena_text(arena, path, strlen(path)));
        } else if (stat(path, &status) == 0 && S_ISREG(status.st_mode)) {
            /* One that cannot be read may well be a recording, and must not go unnoticed. */
            pk_texts *list = access(path, R_OK) == 0 ? others : recordings;
            pk_push(list, pk_arena_text(arena, path, strlen(path)));
        }
    }
    return NULL;
}

pk_error *files_list(const pk_host *host, const char *path, pk_texts *paths, pk_arena *arena)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISDIR(status.st_mode)) {
        pk_push(paths, path);
        return NULL;
    }
    FTS *tree = fts_open((char *[]){(char *)path, NULL}, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR,
                         by_name);
    if (!tree)
        return pk_fail_errno(errno, "%s", path);
    PK_AUTO_VECTOR pk_texts others = {0};
    uint32_t before = paths->count;
    pk_error *error = walk(tree, paths, &others, arena);
    fts_close(tree);
    /* Beside recordings, other files are most likely reports of the same runs. */
    if (paths->count == before)
        pk_append(paths, others.rows, others.count);
    else if (others.count)
        pk_log(host, PK_LOG_NOTICE, "passed over %s file(s) that are not recordings, such as %s",
               pk_grouped(others.count).text, others.rows[0]);
    return error;
}

static char *main_part(const char *path)
{
    return pk_format("%s%s", path, pk_perf_is_folder(path) ? "/" PK_PERF_MAIN_PART : "");
}

pk_error *file_identify(const char *path, struct file *file)
{
    PK_AUTO_FREE char *part = main_part(path);
    PK_AUTO_CLOSE int fd = pk_open_regular(AT_FDCWD, part);
    struct stat status;
    if (fd < 0 && (errno == EINVAL || strcmp(path, "-") == 0))
        return pk_fail("it is not a regular file; save it as one first");
    if (fd < 0 || fstat(fd, &status) != 0)
        return pk_fail_errno(errno, "cannot read it");
    XXH3_state_t state;
    XXH3_INITSTATE(&state);
    XXH3_128bits_reset(&state);
    PK_AUTO_FREE uint8_t *bytes = pk_reallocate(NULL, READ_SIZE, 1);
    for (ssize_t got; (got = read(fd, bytes, READ_SIZE));) {
        if (got < 0)
            return pk_fail_errno(errno, "cannot read it");
        XXH3_128bits_update(&state, bytes, (size_t)got);
    }
    XXH128_hash_t hash = XXH3_128bits_digest(&state);
    *file = (struct file){path, {{hash.low64, hash.high64}}, status.st_size, status.st_mtim, 0, 0};
    return NULL;
}

bool file_has_changed(const struct file *file)
{
    PK_AUTO_FREE char *part = main_part(file->path);
    struct stat status;
    return stat(part, &status) == 0 &&
           (status.st_size != file->size || status.st_mtim.tv_sec != file->changed.tv_sec ||
            status.st_mtim.tv_nsec != file->changed.tv_nsec);
}
