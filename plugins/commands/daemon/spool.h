/*
 * The folder that a daemon's profiles go to. The files of one round share a stem such as
 * 20260131T093000.123Z-web1-5f3a9c0e71d2, which is unique across hosts. Files with other names are
 * never touched.
 *
 * A round writes into the folder .unfinished-STEM, and renames it to .finished-STEM when all of it
 * is on disk. The daemon then moves the files out. So after a crash a round is either there whole
 * or not at all.
 */
#ifndef DAEMON_SPOOL_H
#define DAEMON_SPOOL_H

#include <profkit/host.h>
#include <stdbool.h>
#include <sys/types.h>

struct spool {
    const pk_host *host;
    const char *path;
    int lock; /* the folder, or -1 */
    mode_t mode;
};

/* Makes and locks the folder, and removes what a killed daemon left unfinished. */
pk_error *spool_open(struct spool *spool, const pk_host *host, const char *path);
void spool_close(struct spool *spool);

/* Opens it again if the folder was removed or replaced. After a failure, leave the path alone. */
pk_error *spool_ensure(struct spool *spool);

char *spool_new_stem(void);

/* 0 if the name does not begin with a stem. */
size_t spool_stem_length(const char *name);

/* The hidden folder of a round. */
char *spool_workspace(const struct spool *spool, const char *stem);

/* Makes the workspace's files durable, and marks the round as finished. */
pk_error *spool_commit(const struct spool *spool, const char *stem);
bool spool_is_committed(const struct spool *spool, const char *stem);

/* Moves the files of all finished rounds into the spool. What fails waits for the next call. */
pk_error *spool_publish(const struct spool *spool);

#endif
