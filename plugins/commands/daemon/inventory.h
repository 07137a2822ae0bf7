/*
 * The files in a spool, in the order in which their rounds arrived, and the bounds on them.
 *
 * Names give that order until the clock steps back. Only while they do not, a hidden file lists the
 * stems for the next daemon.
 */
#ifndef DAEMON_INVENTORY_H
#define DAEMON_INVENTORY_H

#include "base/vector.h"
#include "spool.h"

struct spooled_file {
    char *name;
    uint64_t arrival; /* the same for the files of one round */
    uint64_t size;
    uint64_t last_try; /* when its last upload ended; 0 if it has had none */
    bool is_due;       /* for an upload */
    bool has_timed_out;
    bool was_sent;
    bool is_stuck; /* it could not be removed */
};

typedef PK_VECTOR(struct spooled_file) spooled_files;

struct amount {
    uint64_t rounds;
    uint64_t bytes;
};

struct inventory {
    struct spool *spool;
    struct amount bounds;
    bool is_uploaded; /* then a file that is trimmed is lost, which deserves a warning */
    struct amount allowance;
    spooled_files files; /* oldest first */
    uint64_t arrivals;
};

void inventory_deinit(struct inventory *self);

/* A refresh does this too. */
void inventory_save_order(const struct inventory *self);

/* Calls spool_ensure. If that fails, it logs why and forgets the files, which are not ours now. */
bool inventory_check_folder(struct inventory *self);

/* Reads the folder. Of rounds that are new, the one with the stem `latest` is the last. */
pk_error *inventory_refresh(struct inventory *self, const char *latest);

struct spooled_file *inventory_find(const struct inventory *self, const char *name);

/*
 * Between these the spool may keep its present size even beyond the bounds, but not grow: the
 * uploads that are starting may yet save what is too much.
 */
void inventory_begin_allowance(struct inventory *self);
void inventory_end_allowance(struct inventory *self);

/*
 * Removes what was sent, each round that alone is beyond the bounds, and then the oldest until the
 * bounds hold. The round of the file `in_use`, which may be NULL, stays and does not count.
 */
void inventory_trim(struct inventory *self, const char *in_use);

#endif
