/* A command that is forked, held until the collectors are ready, and seen to its end. */
#ifndef CORE_LIVE_LAUNCH_H
#define CORE_LIVE_LAUNCH_H

#include <profkit/error.h>
#include <stdbool.h>

struct launch {
    int32_t pid; /* 0 if there is no command, or once it has been waited for */
    int line;    /* to the held child; or -1 */
    int status;  /* as a shell would give it; 0 if profkit ended it */
    bool could_not_exec;
};

#define LAUNCH_NONE ((struct launch){.line = -1})

/* Notes the limits that commands are to inherit, and then raises profkit's own. */
void launch_init(void);

/* In a child that is about to exec: gives back the signal actions and limits of the start. */
void launch_restore(void);

/* Fails as an exec of the program would. A wrapper's exec would hide that. */
pk_error *launch_check(struct launch *launch, const char *program);

/* `command` has `const char *` rows. */
pk_error *launch_hold(struct launch *launch, pk_array command, bool output_to_stderr);

/* Lets it exec. If that fails, the status is 126 or 127. */
pk_error *launch_release(struct launch *launch, const char *program);

/* Whether it has ended. Does not wait. */
bool launch_has_ended(struct launch *launch);

/* Ends it and its descendants: with SIGTERM, then SIGKILL if they linger. False if it had ended. */
bool launch_end(struct launch *launch);

#endif
