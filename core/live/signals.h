/* What SIGINT, SIGTERM and SIGHUP do to profkit, and a descriptor that wakes a loop for them. */
#ifndef CORE_LIVE_SIGNALS_H
#define CORE_LIVE_SIGNALS_H

#include <stdbool.h>

enum signal_mode {
    SIGNALS_ABORT,  /* end at once, without leaving unfinished files */
    SIGNALS_NOTE,   /* leave it to the running loop */
    SIGNALS_FINISH, /* let the work end, unless the user insists with a later signal */
};

void signals_install(void);

/* Undoes that, in a child that is about to exec. */
void signals_restore(void);

/* In a child that goes on without an exec: it gets its own descriptor, and SIGNALS_FINISH. */
void signals_after_fork(void);

void signals_set_mode(enum signal_mode mode);

/* Readable after any of these signals, or SIGCHLD, until signals_drain(). */
int signals_descriptor(void);
void signals_drain(void);

/* Sleeps until a signal or for this long. */
void signals_wait(int milliseconds);

/* How often a stop was asked for. Signals that come close together count once. */
int signals_stop_requests(void);

/* Whether the last of them was SIGINT, which a terminal sends to the target too. */
bool signals_interrupted(void);

/* Whether SIGUSR2 has come since the last call. */
bool signals_take_output_request(void);

#endif
