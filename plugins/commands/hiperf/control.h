/* --control: one run of each command waits in the background, and later calls steer it. */
#ifndef HIPERF_CONTROL_H
#define HIPERF_CONTROL_H

#include "recorder.h"

/* Returns the exit status. */
int32_t control_obey(const pk_host *host, const pk_invocation *invocation, const char *command,
                     const pk_translation *given);

#endif
