/* perfprofd.conf: lines of KEY=VALUE. */
#ifndef DAEMON_PERFPROFD_CONF_H
#define DAEMON_PERFPROFD_CONF_H

#include "base/pool.h"

#include <profkit/host.h>

struct conf {
    uint64_t interval; /* in seconds, as is the next */
    uint64_t duration;
    uint64_t period;
    uint64_t most_unprocessed;
    uint64_t iterations;
    uint64_t seed;
    uint64_t takes_stacks;
    uint64_t collects_load;
    uint64_t is_traced;
    char *destination;
    char *folder; /* the uploader's */
};

/*
 * Replaces `conf`, unless the file cannot be read. A bad entry gets a warning, and is ignored.
 * What is in `said` is not logged again.
 */
pk_error *conf_read(struct conf *conf, const pk_host *host, const char *path, pk_pool *said);

void conf_clear(struct conf *conf);

#endif
