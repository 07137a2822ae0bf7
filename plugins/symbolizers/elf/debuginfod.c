#include "debuginfod.h"

#include "dynamic/library.h"
#include "optional.h"

#include <errno.h>

#if PK_HAS_DEBUGINFOD
#include <elfutils/debuginfod.h>
#endif

static pk_error *start(fetcher *self)
{
    self->started = true;
#if PK_HAS_DEBUGINFOD
    const char *servers = getenv(DEBUGINFOD_URLS_ENV_VAR);
    if (!servers || !*servers)
        return pk_fail("set " DEBUGINFOD_URLS_ENV_VAR " to the servers to ask");
    __typeof__(debuginfod_begin) *begin;
    const pk_library_call calls[] = {{"debuginfod_begin", &begin},
                                     {"debuginfod_end", &self->end},
                                     {"debuginfod_find_debuginfo", &self->find_debug_file},
                                     {"debuginfod_find_executable", &self->find_binary},
                                     {0}};
    pk_error *error = pk_library_load(DEBUGINFOD_SONAME, PK_NOTE_DEBUGINFOD, calls, NULL);
    if (error || (self->client = begin()))
        return error;
    return pk_fail(DEBUGINFOD_SONAME " could not be started");
#else
    return pk_fail(PK_NOTE_DEBUGINFOD);
#endif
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
