/* A run in a child process, which begins paused and is steered through its control socket. */
#ifndef HIPERF_RECORDER_H
#define HIPERF_RECORDER_H

#include "syntax/syntax.h"

#include <profkit/command.h>

struct recorder {
    const char *socket;
    int log;        /* if it is not -1, the run leaves the terminal and writes here */
    int private[2]; /* descriptors that the run must not hold; or -1 */
    pid_t pid;      /* 0 once it has ended */
    int32_t status; /* its exit status then */
};

/* A folder that only this user can enter, for sockets. It is the same in every call. */
pk_error *recorder_folder(char **folder);

/* Returns when the run is ready for commands, or has ended. */
pk_error *recorder_start(struct recorder *recorder, const pk_invocation *invocation,
                         const pk_texts *words);

bool recorder_has_ended(struct recorder *recorder, bool wait);

/* Has a flight recorder save, and gives the file the name that hiperf would. */
pk_error *recorder_output(const char *socket, const char *path);

#endif
