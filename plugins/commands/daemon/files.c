#include "files.h"

#include <dirent.h>
#include <fcntl.h>
#include <fts.h>
#include <sys/stat.h>

/* Visits a folder after what is in it. Goes on after a failure, and returns the first. */
static int walk(const char *path, int (*visit)(const FTSENT *entry, void *context), void *context)
{
    FTS *tree =
        fts_open((char *[]){(char *)path, NULL}, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV, NULL);
    if (!tree)
        return errno;
    int first = 0;
    for (const FTSENT *entry; (entry = fts_read(tree));) {
        int number = entry->fts_info == FTS_D ? 0 : visit(entry, context);
        first = first ? first : number;
    }
    fts_close(tree);
    return first;
}

static int add_size(const FTSENT *entry, void *size)
{
    if (entry->fts_info == FTS_F)
        *(uint64_t *)size += (uint64_t)entry->fts_statp->st_size;
    return 0;
}

uint64_t tree_size(const char *path)
{
    uint64_t size = 0;
    walk(path, add_size, &size);
    return size;
}

static int remove_entry(const FTSENT *entry, void *unused)
{
    (void)unused;
    return remove(entry->fts_path) == 0 || errno == ENOENT ? 0 : errno;
}

int remove_tree(const char *path)
{
    return walk(path, remove_entry, NULL);
}

int sync_file(const char *path)
{
    PK_AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd >= 0 && fsync(fd) == 0 ? 0 : errno;
}

static int sync_entry(const FTSENT *entry, void *unused)
{
    (void)unused;
    if (entry->fts_info == FTS_F || entry->fts_info == FTS_DP)
        return sync_file(entry->fts_path);
    return entry->fts_errno;
}

int sync_tree(const char *path)
{
    return walk(path, sync_entry, NULL);
}

static int by_name(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

pk_error *list_names(const char *path, pk_texts *names, pk_arena *arena)
{
    PK_AUTO_FREE struct dirent **entries = NULL;
    int count = scandir(path, &entries, NULL, by_name);
    if (count < 0)
        return pk_fail_errno(errno, "cannot read the folder '%s'", path);
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
            pk_push(names, pk_arena_text(arena, name, strlen(name)));
        free(entries[i]);
    }
    return NULL;
}
