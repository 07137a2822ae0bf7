/* The user's command that gives a shell on another machine, with profkit started in that shell. */
#ifndef REMOTE_LINK_H
#define REMOTE_LINK_H

#include <profkit/command.h>
#include <sys/types.h>

struct link {
    const char *command;
    int signals; /* set these two; a request to stop ends the wait for the far end */
    pid_t pid;
    int to; /* -1 when closed, as is the next */
    int from;
};

/* Returns once the far end has said hello. Close it after an error too. */
pk_error *link_open(struct link *link, const pk_invocation *invocation);

/* Ends the command if it does not end by itself, and returns its status as from waitpid. */
int link_close(struct link *link);

#endif
