/* Uploads whose command is a fleet's URL. They run `profkit push`. */
#ifndef DAEMON_PUSHING_H
#define DAEMON_PUSHING_H

#include <profkit/command.h>
#include <stdbool.h>

/* A zeroed one pushes nothing. */
struct pushing {
    const char *url;
    char *password;
};

/*
 * Sets `url` if the command is one, and checks it. It then takes the password out of the
 * environment, which commands that the rounds launch would inherit.
 */
pk_error *pushing_init(struct pushing *self, const pk_invocation *invocation, pk_array command);

/* A round must write one recording: reports cannot be pushed, and two would count twice. */
pk_error *pushing_check(const struct pushing *self, const pk_pipeline *pipeline);

/* In a child. Returns its exit status. */
int pushing_run(const struct pushing *self, const pk_invocation *invocation, const char *path);

#endif
