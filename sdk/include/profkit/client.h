/*
 * Lets a program profile itself. Link with profkit::client, or `pkg-config --libs profkit-client`.
 *
 *     pk_client *client;
 *     pk_client_options options = {.size = sizeof options, .output = "solve.data"};
 *     pk_error *error = pk_client_start(&options, &client);
 *     if (!error) {
 *         solve();
 *         error = pk_client_stop(client);
 *     }
 *     if (error)
 *         fprintf(stderr, "%s\n", error->message);
 *     pk_error_destroy(error);
 *
 * The profiler is a child process, and observes every thread. Each call returns once it has taken
 * effect. The library prints nothing, installs no signal handler and starts no thread. Use a client
 * from one thread at a time. If the program ends without stopping it, the profile is still written.
 */
#ifndef PROFKIT_CLIENT_H
#define PROFKIT_CLIENT_H

#include "error.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct pk_client pk_client;

/* Each field but `size` may be zero. */
typedef struct pk_client_options {
    uint32_t size;
    uint32_t paused;          /* 1 to observe nothing until pk_client_resume() */
    const char *output;       /* the recording; by default perf.data */
    const char *pipeline;     /* a pipeline file to run in place of `profkit record` */
    const char *const *flags; /* more flags for that command, ended by NULL */
    const char *profkit;      /* the executable; by default $PROFKIT, or else profkit on PATH */
} pk_client_options;

/* `options` may be NULL. On an error there is no client. */
pk_error *pk_client_start(const pk_client_options *options, pk_client **client);

pk_error *pk_client_pause(pk_client *client);
pk_error *pk_client_resume(pk_client *client);

/*
 * [2] With the flag --backtrack: saves the recent past to a new file, and goes on. Unless `path` is
 * NULL, it gets the file's, which the caller frees. After an error the profiler still runs.
 */
pk_error *pk_client_output(pk_client *client, char **path);

/* Returns when the profile is written. Releases the client, after an error too. */
pk_error *pk_client_stop(pk_client *client);

/* "running", "paused" or "stopped". It never grows. */
typedef struct pk_run_state {
    char text[16];
} pk_run_state;

/*
 * Sends start, pause, resume, stop or status to any run that was given `--control SOCKET`.
 * `state` may be NULL. It fails if the run has not taken the command within ten seconds.
 */
pk_error *pk_control(const char *socket_path, const char *command, pk_run_state *state);

/* [2] Sends output, as pk_client_output() does. It waits for up to two minutes. */
pk_error *pk_control_output(const char *socket_path, char **path);

#ifdef __cplusplus
}
#endif

#endif
