/* Handing finished files to the user's upload command. */
#ifndef DAEMON_UPLOAD_H
#define DAEMON_UPLOAD_H

#include "daemon.h"

/*
 * Runs the command for each file, oldest first, with the path in place of `{}` or else at the end.
 * A file is removed once its command succeeds, so whatever is in the spool has yet to be sent.
 * A `command` of one text is split at spaces.
 */
void upload_spool(struct daemon *daemon, pk_array command, uint64_t time_limit);

#endif
