#include "support/cleanup.h"

#include "base/memory.h"

static const char *volatile paths[64];

static void replace(const char *old, const char *new)
{
    for (size_t i = 0; i < PK_COUNT_OF(paths); i++) {
        if (paths[i] == old) {
            paths[i] = new;
            return;
        }
    }
}

void cleanup_add(const char *path)
{
    replace(NULL, path);
}

void cleanup_forget(const char *path)
{
    replace(path, NULL);
}

void cleanup_run(void)
{
    for (size_t i = 0; i < PK_COUNT_OF(paths); i++)
        if (paths[i])
            unlink(paths[i]);
}
