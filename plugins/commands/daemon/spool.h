/*
 * The folder that a daemon's profiles go to. The files of one round share a stem such as
 * 20260131T093000.123Z-web1-5f3a9c0e71d2, so names sort by age and are unique across hosts. A round
 * writes into a hidden folder, and its files are moved out when they are whole. Files with other
 * names are never touched.
 */
#ifndef DAEMON_SPOOL_H
#define DAEMON_SPOOL_H

#include "base/vector.h"

#include <profkit/host.h>

struct spool {
    const pk_host *host;
    char *path;
    int lock;
};

struct spooled_file {
    char *path;
    const char *name;
    size_t stem_length;
    uint64_t size;
};

typedef PK_VECTOR(struct spooled_file) spooled_files;

/* Makes and locks the folder, and removes what a killed daemon left unfinished. */
pk_error *spool_open(struct spool *spool, const pk_host *host, const char *path);
void spool_close(struct spool *spool);

char *spool_new_stem(void);

/* The hidden folder of a round. */
char *spool_workspace(const struct spool *spool, const char *stem);

/* Makes the workspace's files durable, and moves them into the spool. */
pk_error *spool_publish(const struct spool *spool, const char *stem);

/* Oldest first. */
void spool_list(const struct spool *spool, spooled_files *files);
void spooled_files_clear(spooled_files *files);

/* Removes the oldest rounds until both bounds hold, and logs each file. */
void spool_trim(const struct spool *spool, uint64_t most_rounds, uint64_t most_bytes);

/* Removes a file, or a folder with all that is in it. */
void remove_tree(const char *path);

#endif
