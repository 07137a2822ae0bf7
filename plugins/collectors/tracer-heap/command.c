#include "command.h"

#include "elf/program.h"

#include <sys/stat.h>

static bool needs_sanitizer(const char *path)
{
    PK_AUTO(pk_paths_clear) pk_paths libraries = pk_program_libraries(path);
    PK_EACH (library, &libraries)
        if (strstr(*library, "/libasan.so") || strstr(*library, "/libtsan.so"))
            return true;
    return false;
}

/* NULL if there is none. */
static const char *obstacle(const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0 && ((status.st_mode & S_ISUID && status.st_uid != getuid()) ||
                                     (status.st_mode & S_ISGID && status.st_gid != getgid())))
        return "is set-user-ID or set-group-ID; run a copy without that bit";
    PK_AUTO_ELF pk_elf *elf = NULL;
    pk_error_destroy(pk_elf_open_path(path, &elf));
    if (!elf)
        return NULL;
    if (!pk_elf_interpreter(elf))
        return "is linked statically; link it dynamically";
    if (elf->header.e_ident[EI_CLASS] != ELFCLASS64)
        return "is a 32-bit program";
    return needs_sanitizer(path) ? "has a sanitizer, which must be loaded first; build it without"
                                 : NULL;
}

pk_error *command_check(const char *name)
{
    PK_AUTO_FREE char *path = pk_program_find(name);
    const char *why = path ? obstacle(path) : NULL;
    return why ? pk_fail("--heap preloads a library, and cannot do that to %s, which %s", path, why)
               : NULL;
}
