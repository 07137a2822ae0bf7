#include "programs.h"

#include "base/text.h"
#include "events/machine.h"

#include <sys/stat.h>
#include <sys/xattr.h>

#define SYSTEM_PATH "/usr/bin:/bin:/usr/sbin:/sbin"

static const char *search_path(void)
{
    return getenv("PATH") ?: SYSTEM_PATH;
}

static bool is_program(const char *folder, const char *name)
{
    PK_AUTO_FREE char *file = pk_format("%s/%s", *folder ? folder : ".", name);
    return access(file, X_OK) == 0;
}

const char *valgrind_name(void)
{
    PK_AUTO_FREE char *folders = pk_strdup(search_path());
    for (char *rest = folders, *folder; (folder = strsep(&rest, ":"));)
        if (is_program(folder, "valgrind"))
            return is_program(folder, "valgrind.bin") ? "valgrind.bin" : "valgrind";
    return NULL;
}

static bool is_privileged(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
           (status.st_mode & (S_ISUID | S_ISGID) ||
            getxattr(path, "security.capability", NULL, 0) > 0);
}

char *privileged_programs(void)
{
    PK_AUTO_FREE char *folders = pk_format("%s:" SYSTEM_PATH, search_path());
    PK_AUTO(pk_pool_clear) pk_pool seen = {0};
    PK_AUTO_TABLE PK_TABLE(struct { const char *key; }) searched = {0};
    pk_scratch list = {0};
    pk_text_append(&list, "%s", "");
    for (char *rest = folders, *folder; (folder = strsep(&rest, ":"));) {
        const char *name = pk_intern(&seen, *folder ? folder : ".");
        bool added;
        pk_table_put(&searched, &name, &added);
        if (!added)
            continue;
        PK_AUTO(globfree) glob_t files = pk_glob(name, "*");
        for (size_t i = 0; i < files.gl_pathc; i++)
            if (is_privileged(files.gl_pathv[i]))
                pk_text_append(&list, "%s%s", list.count ? "," : "", files.gl_pathv[i]);
    }
    return list.rows;
}
