/* `daemon --perfprofd-conf FILE`: rounds as Android's perfprofd takes them, for its uploader. */
#ifndef DAEMON_PERFPROFD_H
#define DAEMON_PERFPROFD_H

#include <profkit/command.h>

/* As pk_command.translate. Flags other than that one go to each round's `profkit run`. */
int32_t perfprofd_translate(const pk_host *host, const pk_invocation *invocation);

#endif
