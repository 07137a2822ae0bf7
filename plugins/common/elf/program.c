#include "elf/program.h"

#include "base/system.h"
#include "base/text.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>

#define ARROW " => "
#define FIRST_LINE_LIMIT 256 /* what the kernel reads of a script */

void pk_paths_clear(pk_paths *paths)
{
    PK_EACH (path, paths)
        free(*path);
    pk_vector_clear(paths);
}

static char *find_in_path(const char *name)
{
    return strchr(name, '/') ? pk_strdup(name) : pk_find_on_path(name, X_OK);
}

char *pk_program_find(const char *name)
{
    PK_AUTO_FREE char *path = find_in_path(name);
    PK_AUTO_CLOSE int fd = path ? pk_open_regular(AT_FDCWD, path) : -1;
    char start[FIRST_LINE_LIMIT + 1] = {0}, *rest;
    if (fd < 0 || read(fd, start, FIRST_LINE_LIMIT) < 0 || !pk_starts_with(start, "#!"))
        return PK_TAKE(path);
    start[strcspn(start, "\n")] = '\0';
    const char *word = strtok_r(start + strlen("#!"), " \t\r", &rest);
    if (word && strcmp(pk_base_name(word), "env") == 0)
        while ((word = strtok_r(NULL, " \t\r", &rest)) && (*word == '-' || strchr(word, '=')))
            continue;
    return word ? find_in_path(word) : NULL;
}

const char *pk_elf_interpreter(const pk_elf *elf)
{
    size_t count = 0, size = 0;
    const char *image = elf_rawfile(elf->handle, &size);
    elf_getphdrnum(elf->handle, &count);
    for (size_t i = 0; i < count; i++) {
        GElf_Phdr segment;
        if (gelf_getphdr(elf->handle, (int)i, &segment) && segment.p_type == PT_INTERP &&
            segment.p_offset < size && memchr(image + segment.p_offset, 0, size - segment.p_offset))
            return image + segment.p_offset;
    }
    return NULL;
}

static pid_t spawn_listing(const char *loader, const char *program, int output)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    const char *arguments[] = {loader, "--list", program, NULL};
    pid_t child;
    int refusal = posix_spawn(&child, loader, &actions, NULL, (char *const *)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    return refusal ? -1 : child;
}

pk_paths pk_program_libraries(const char *path)
{
    pk_paths libraries = {0};
    PK_AUTO_ELF pk_elf *elf = NULL;
    pk_error_destroy(pk_elf_open_path(path, &elf));
    PK_AUTO_FREE char *program = realpath(path, NULL);
    int ends[2];
    if (!elf || !program || !pk_elf_interpreter(elf) || pipe2(ends, O_CLOEXEC) != 0)
        return libraries;
    pid_t child = spawn_listing(pk_elf_interpreter(elf), program, ends[1]);
    close(ends[1]);
    PK_AUTO_FCLOSE FILE *listing = fdopen(ends[0], "r");
    PK_AUTO_FREE char *line = NULL;
    /* A line reads: name => path (address). */
    for (size_t room = 0; listing && getline(&line, &room, listing) > 0;) {
        const char *arrow = strstr(line, ARROW), *end = strrchr(line, '(');
        const char *start = arrow ? arrow + strlen(ARROW) : strchr(line, '/');
        if (start && end && end > start + 1)
            pk_push(&libraries, pk_format("%.*s", (int)(end - 1 - start), start));
    }
    if (child > 0)
        waitpid(child, NULL, 0);
    return libraries;
}
