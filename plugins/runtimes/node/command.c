#include "command.h"

#include "base/system.h"
#include "base/text.h"

#include <ctype.h>
#include <fcntl.h>

enum {
    SCRIPT_LIMIT = 64 << 10,
    /* Enough for `env A=b timeout 5 sh build.sh`, without opening each file of a long list. */
    SEARCHED_ARGUMENTS = 16
};

static bool is_in_word(char letter)
{
    return isalnum((uint8_t)letter) || letter == '_' || letter == '-' || letter == '.';
}

static bool names_node(const char *text)
{
    static const char *const PROGRAMS[] = {"node", "nodejs", "npm", "npx", "yarn", "pnpm"};
    for (size_t i = 0; i < PK_COUNT_OF(PROGRAMS); i++) {
        size_t length = strlen(PROGRAMS[i]);
        for (const char *at = text; (at = strstr(at, PROGRAMS[i])); at += length)
            if ((at == text || !is_in_word(at[-1])) && !is_in_word(at[length]) && at[length] != '/')
                return true;
    }
    return false;
}

/* As a shell finds a program, or else as a shell finds its script. */
static int open_script(const char *name)
{
    PK_AUTO_FREE char *program = strchr(name, '/') ? NULL : pk_find_on_path(name, X_OK);
    return pk_open_regular(AT_FDCWD, program ?: name);
}

/* In a program of another language, "node" is nearly always part of a tree. */
static bool is_node_script(const char *name)
{
    PK_AUTO_CLOSE int fd = open_script(name);
    PK_AUTO_FREE char *text = pk_allocate(SCRIPT_LIMIT + 1, 1);
    /* Reading a file of /proc, which has no size, may wait or take something away. */
    if (fd < 0 || lseek(fd, 0, SEEK_END) <= 0 || pread(fd, text, SCRIPT_LIMIT, 0) <= 0)
        return false;
    if (!pk_starts_with(text, "#!"))
        return pk_ends_with(name, ".sh") && names_node(text);
    PK_AUTO_FREE char *first_line = pk_format("%.*s ", (int)strcspn(text, "\n"), text);
    return names_node(strstr(first_line, "sh ") ? text : first_line);
}

bool may_lead_to_node(pk_array command)
{
    for (uint32_t i = 0; i < command.count; i++) {
        const char *argument = pk_array_text(command, i);
        if (names_node(argument) || (i < SEARCHED_ARGUMENTS && is_node_script(argument)))
            return true;
    }
    return false;
}
