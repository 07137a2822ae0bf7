/* The end that records. Its standard input and output are the link. */
#ifndef REMOTE_FAR_H
#define REMOTE_FAR_H

#include <profkit/command.h>

/* Returns the exit status. */
int32_t far_serve(const pk_invocation *invocation);

#endif
