#include "programs.h"

#include "base/system.h"
#include "base/text.h"
#include "events/machine.h"

#include <sys/stat.h>
#include <sys/xattr.h>

#define SYSTEM_PATH "/usr/bin:/bin:/usr/sbin:/sbin"

const char *valgrind_name(void)
{
    PK_AUTO_FREE char *script = pk_find_on_path("valgrind", X_OK);
    if (!script)
        return NULL;
    PK_AUTO_FREE char *binary = pk_format("%s.bin", script);
    return access(binary, X_OK) == 0 ? "valgrind.bin" : "valgrind";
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
    PK_AUTO_FREE char *folders = pk_format("%s:" SYSTEM_PATH, getenv("PATH") ?: SYSTEM_PATH);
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
