/* What SIGINT, SIGTERM and SIGHUP do to profkit, and a descriptor that wakes a loop for them. */
#ifndef CORE_SUPPORT_SIGNALS_H
#define CORE_SUPPORT_SIGNALS_H

#include <stdbool.h>

enum signal_mode {
    SIGNALS_ABORT,  /* end at once, without leaving unfinished files */
    SIGNALS_NOTE,   /* leave it to the running loop */
    SIGNALS_FINISH, /* let the work end, unless the user insists with a later signal */
};

/* Takes over the signals, and raises the limit on descriptors. */
void signals_install(void);

/* Undoes that, and a collector's raising of the limit on locked memory, in a child that is about to
 * exec. */
void signals_restore(void);

/* In a child that goes on without an exec: it gets its own descriptor, and SIGNALS_FINISH. */
void signals_after_fork(void);

void signals_set_mode(enum signal_mode mode);

/* From now on SIGHUP asks for a reload, not for a stop. */
void signals_reload_on_hangup(void);
bool signals_take_reload(void);

/* Readable after any of these signals, or SIGCHLD, until signals_drain(). */
int signals_descriptor(void);
void signals_drain(void);

/* Sleeps until a signal or for this long. */
void signals_wait(int milliseconds);

/* How often a stop was asked for. Signals that come close together count once. */
int signals_stop_requests(void);

/* Whether the last of them was SIGINT, which a terminal sends to the target too. */
bool signals_interrupted(void);

/* Whether a mapped file was truncated, so that zeros were read in place of its content. */
bool signals_saw_file_shrink(void);

/* The file is removed if profkit is aborted or exits before it is forgotten. */
void signals_guard_file(const char *path);
void signals_forget_file(const char *path);

#endif
