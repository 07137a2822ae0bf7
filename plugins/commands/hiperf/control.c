#include "control.h"

#include "commands.h"

#include <fcntl.h>
#include <limits.h>
#include <profkit/client.h>
#include <sys/file.h>
#include <sys/stat.h>

struct session {
    const char *command;
    char *socket;
    char *log;    /* the run holds a lock on it */
    char *output; /* a link to where the run writes, for a call that has no -o */
};

static void session_clear(struct session *session)
{
    free(session->socket);
    free(session->log);
    free(session->output);
}

/* What the run wrote is shown once. A run of `stat` has its counts there. */
static void show_log(const struct session *session, FILE *stream)
{
    PK_AUTO_FCLOSE FILE *log = fopen(session->log, "re");
    for (int next; log && (next = getc(log)) != EOF;)
        putc(next, stream);
    unlink(session->log);
    unlink(session->output);
}

static pk_error *link_output(const struct session *session, const char *path)
{
    PK_AUTO_FREE char *folder = getcwd(NULL, 0);
    PK_AUTO_FREE char *whole =
        *path == '/' || !folder ? pk_strdup(path) : pk_format("%s/%s", folder, path);
    unlink(session->output);
    return symlink(whole, session->output) == 0
               ? NULL
               : pk_fail_errno(errno, "cannot write '%s'", session->output);
}

static pk_error *prepare(const struct session *session, const pk_invocation *invocation,
                         const pk_translation *given, int32_t *status)
{
    PK_AUTO_CLOSE int lock = open(session->log, O_RDONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) != 0)
        return pk_fail("a run is prepared already; end it with `hiperf %s --control stop`",
                       session->command);
    PK_AUTO_CLOSE int log = open(session->log, O_WRONLY | O_TRUNC | O_APPEND | O_CLOEXEC);
    if (log < 0)
        return pk_fail_errno(errno, "cannot write '%s'", session->log);
    struct recorder recorder = {.socket = session->socket, .log = log, .private = {-1, -1}};
    pk_error *error = link_output(session, recording_path(given))
                          ?: recorder_start(&recorder, invocation, &given->words);
    if (!error && !recorder.pid) {
        show_log(session, stderr);
        *status = recorder.status ? recorder.status : 1;
    }
    return error;
}

static pk_error *steer(const struct session *session, const char *verb)
{
    bool stops = strcmp(verb, "stop") == 0;
    if (access(session->socket, F_OK) != 0 && access(session->log, F_OK) != 0)
        return pk_fail("no run is prepared; begin with `hiperf %s --control prepare`",
                       session->command);
    if (access(session->socket, F_OK) != 0 && !stops)
        return pk_fail("the run has ended; `hiperf %s --control stop` shows what it said",
                       session->command);
    if (strcmp(verb, "output") == 0) {
        char path[PATH_MAX] = "";
        return readlink(session->output, path, sizeof path - 1) < 0
                   ? pk_fail_errno(errno, "cannot read '%s'", session->output)
                   : recorder_output(session->socket, path);
    }
    pk_error *error =
        access(session->socket, F_OK) == 0 ? pk_control(session->socket, verb, NULL) : NULL;
    /* A run that has ended by itself may still be writing. */
    PK_AUTO_CLOSE int lock = stops ? open(session->log, O_RDONLY | O_CLOEXEC) : -1;
    if (lock >= 0 && flock(lock, error ? LOCK_EX | LOCK_NB : LOCK_EX) == 0)
        show_log(session, strcmp(session->command, "stat") == 0 ? stdout : stderr);
    return error;
}

int32_t control_obey(const pk_host *host, const pk_invocation *invocation, const char *command,
                     const pk_translation *given)
{
    PK_AUTO_FREE char *folder = NULL;
    pk_error *error = recorder_folder(&folder);
    if (error)
        return pk_log_failure(host, error);
    PK_AUTO(session_clear)
    struct session session = {command, pk_format("%s/%s.sock", folder, command),
                              pk_format("%s/%s.log", folder, command),
                              pk_format("%s/%s.output", folder, command)};
    const char *verb = pk_given(given, "--control");
    int32_t status = 0;
    error = strcmp(verb, "prepare") == 0 ? prepare(&session, invocation, given, &status)
                                         : steer(&session, verb);
    return error ? pk_log_failure(host, pk_error_wrap(error, "--control %s", verb)) : status;
}
