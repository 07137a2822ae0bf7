/* The user's end: it sends the words of `record`, and keeps what comes back. */
#ifndef REMOTE_NEAR_H
#define REMOTE_NEAR_H

#include <profkit/command.h>

/* Unless there is an error, `status` gets the exit status of the far `record`. */
pk_error *near_record(const pk_host *host, const pk_invocation *invocation, const char *command,
                      const char *output, pk_array words, int32_t *status);

#endif
