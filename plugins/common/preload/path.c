#include "preload/path.h"

#include "base/text.h"

#include <dlfcn.h>
#include <errno.h>

pk_error *pk_find_preload(const char *name, char **path)
{
    Dl_info plugin;
    if (!dladdr((void *)pk_find_preload, &plugin))
        return pk_fail("its plugin has no path");
    int folder = (int)(pk_base_name(plugin.dli_fname) - plugin.dli_fname);
    PK_AUTO_FREE char *beside = pk_format("%.*s%s", folder, plugin.dli_fname, name);
    if (!(*path = realpath(beside, NULL)))
        return pk_fail_errno(errno, "%s", beside);
    if (strpbrk(*path, " :$"))
        return pk_fail("LD_PRELOAD cannot name %s; install profkit under a path with no space, "
                       "colon or dollar sign",
                       *path);
    return NULL;
}
