/* Fetching files by build id from debuginfod servers. The library is loaded only if it is used. */
#ifndef PROFKIT_SYMBOLIZERS_ELF_DEBUGINFOD_H
#define PROFKIT_SYMBOLIZERS_ELF_DEBUGINFOD_H

#include "elf/search.h"

#include <elfutils/debuginfod.h>

/* A zeroed one has not been started. */
typedef struct fetcher {
    bool started;
    debuginfod_client *client; /* NULL if it could not be */
    __typeof__(debuginfod_end) *end;
    __typeof__(debuginfod_find_debuginfo) *find_debug_file;
    __typeof__(debuginfod_find_executable) *find_binary;
} fetcher;

/* For pk_elf_search.fetch. */
char *fetcher_fetch(const pk_elf_search *search, pk_build_id id, bool debug);
void fetcher_deinit(fetcher *self);

#endif
