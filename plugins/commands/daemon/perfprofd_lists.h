/*
 * perfprofd's files, and the two lists of their numbers. The daemon lists those that are ready in
 * perfprofd_produced.txt, and the uploader those that it has sent in perfprofd_processed.txt.
 */
#ifndef DAEMON_PERFPROFD_LISTS_H
#define DAEMON_PERFPROFD_LISTS_H

#include "perfprofd_conf.h"

struct backlog {
    uint64_t waiting; /* how many files */
    uint64_t next;    /* above every number that has been seen, so that none is used twice */
};

/* Removes the files that were processed, and lists the others. */
pk_error *lists_update(const struct conf *conf, const pk_host *host, struct backlog *backlog);

/* To be freed. */
char *profile_path(const struct conf *conf, uint64_t number);

#endif
