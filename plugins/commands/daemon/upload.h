/*
 * Handing finished files to the user's upload command, beside the rounds. Only one command runs at
 * a time, so a script need not be safe against itself. A file is removed once its command succeeds.
 */
#ifndef DAEMON_UPLOAD_H
#define DAEMON_UPLOAD_H

#include "inventory.h"
#include "job.h"
#include "pushing.h"

#include <profkit/command.h>

enum upload_ending {
    UPLOAD_NOT_ENDED,
    UPLOAD_TIMED_OUT,
    UPLOAD_GAVE_WAY, /* it has timed out before, and a new file is waiting */
    UPLOAD_STOPPED
};

struct uploader {
    const pk_invocation *invocation;
    struct inventory *inventory;
    pk_array command; /* one text is split at spaces. The path replaces `{}`, or else goes last */
    struct pushing pushing;
    uint64_t limit;
    uint64_t stop_time; /* no upload runs beyond it */
    uint32_t timeouts;  /* in a row */
    uint32_t failures;  /* likewise, since the last round */

    /* The upload in progress */
    char *name; /* NULL if there is none */
    char *program;
    struct job job;
    uint64_t deadline; /* when uploader_poll must be called at the latest */
    enum upload_ending ending;
};

/* Gives every file another try. It also trims the spool, with or without a command. */
void uploader_after_round(struct uploader *self);

/* Holds the upload to its deadline, and starts the next when it is over. */
void uploader_poll(struct uploader *self);

/* Ends the upload in progress, and starts no more. */
void uploader_stop(struct uploader *self);

#endif
