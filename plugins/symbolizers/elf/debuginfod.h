/* Fetching files by build id from debuginfod servers. The library is loaded only if it is used. */
#ifndef PROFKIT_SYMBOLIZERS_ELF_DEBUGINFOD_H
#define PROFKIT_SYMBOLIZERS_ELF_DEBUGINFOD_H

#include "elf/search.h"

struct debuginfod_client;

typedef int debuginfod_find(struct debuginfod_client *client, const unsigned char *id, int size,
                            char **path);

/* A zeroed one has not been started. */
typedef struct fetcher {
    bool started;
    struct debuginfod_client *client; /* NULL if it could not be */
    void (*end)(struct debuginfod_client *client);
    debuginfod_find *find_debug_file;
    debuginfod_find *find_binary;
} fetcher;

/* For pk_elf_search.fetch. */
char *fetcher_fetch(const pk_elf_search *search, pk_build_id id, bool debug);
void fetcher_deinit(fetcher *self);

#endif
