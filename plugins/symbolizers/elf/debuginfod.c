#include "debuginfod.h"

#include <dlfcn.h>
#include <errno.h>

static pk_error *start(fetcher *self)
{
    self->started = true;
    const char *servers = getenv(DEBUGINFOD_URLS_ENV_VAR);
    if (!servers || !*servers)
        return pk_fail("set " DEBUGINFOD_URLS_ENV_VAR " to the servers to ask");
    void *library = dlopen(DEBUGINFOD_SONAME, RTLD_NOW);
    if (!library)
        return pk_fail("%s; install libdebuginfod (Debian: libdebuginfod1)", dlerror());
    __typeof__(debuginfod_begin) *begin = dlsym(library, "debuginfod_begin");
    self->end = dlsym(library, "debuginfod_end");
    self->find_debug_file = dlsym(library, "debuginfod_find_debuginfo");
    self->find_binary = dlsym(library, "debuginfod_find_executable");
    if (begin && self->end && self->find_debug_file && self->find_binary)
        self->client = begin();
    return self->client ? NULL : pk_fail(DEBUGINFOD_SONAME " could not be started");
}

char *fetcher_fetch(const pk_elf_search *search, pk_build_id id, bool debug)
{
    fetcher *self = search->fetcher;
    pk_error *error = self->started ? NULL : start(self);
    if (error)
        pk_log(search->host, PK_LOG_WARNING, "debuginfod is not used: %s", error->message);
    pk_error_destroy(error);
    if (!self->client)
        return NULL;

    search->host->progress(search->host, "asking debuginfod", 0, 0);
    char *path = NULL;
    PK_AUTO_CLOSE int fd = (debug ? self->find_debug_file
                                  : self->find_binary)(self->client, id.bytes, (int)id.size, &path);
    if (fd >= 0)
        return path;
    pk_explain(search->host, search->module, "%s %s from debuginfod: %s",
               debug ? "debug file" : "binary", pk_build_id_text(id).text,
               fd == -ENOENT ? "no server has it" : strerror(-fd));
    return NULL;
}

void fetcher_deinit(fetcher *self)
{
    if (self->client)
        self->end(self->client);
}
