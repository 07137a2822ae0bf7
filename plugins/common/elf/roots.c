#include "elf/roots.h"

#include "base/table.h"

#include <sys/stat.h>

/* Two processes see the same files if they agree in all of these. */
typedef struct view_key {
    uint64_t mount_namespace;
    uint64_t device;
    uint64_t inode;
} view_key;

static bool read_view(int32_t pid, pk_short_text *root, view_key *view)
{
    PK_AUTO_FREE char *link = pk_format("/proc/%d/ns/mnt", pid);
    snprintf(root->text, sizeof root->text, "/proc/%d/root", pid);
    struct stat mounts;
    struct stat folder;
    if (stat(link, &mounts) != 0 || stat(root->text, &folder) != 0)
        return false;
    *view = (view_key){mounts.st_ino, folder.st_dev, folder.st_ino};
    return true;
}

pk_roots pk_roots_of(const pk_module *module)
{
    pk_roots roots = {0};
    pk_short_text root;
    view_key view;
    if (!module->pids.count || !read_view(getpid(), &root, &view))
        return roots;
    PK_TABLE(struct { view_key key; }) seen = {0};
    pk_table_put(&seen, &view, NULL);
    PK_EACH_ROW (int32_t, pid, module->pids) {
        bool added = false;
        if (read_view(*pid, &root, &view))
            pk_table_put(&seen, &view, &added);
        if (added)
            pk_push(&roots, root);
    }
    pk_table_clear(&seen);
    return roots;
}
