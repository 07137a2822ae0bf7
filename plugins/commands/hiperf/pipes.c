#include "pipes.h"

#include "commands.h"

#include <fcntl.h>
#include <poll.h>
#include <profkit/client.h>
#include <signal.h>
#include <sys/signalfd.h>

enum {
    LONGEST_LINE = 64
};

static pk_error *obey(const struct recorder *recorder, const char *line, const char *path)
{
    /* Saving has ended by the time that OUTPUT is answered, so its check only asks for life. */
    static const char *const VERBS[][2] = {
        {"START", "start"}, {"PAUSE", "pause"},  {"RESUME", "resume"},
        {"STOP", "stop"},   {"CHECK", "status"}, {"OUTPUT_CHECK", "status"},
    };
    if (strcmp(line, "OUTPUT") == 0)
        return recorder_output(recorder->socket, path);
    for (size_t i = 0; i < PK_COUNT_OF(VERBS); i++)
        if (strcmp(line, VERBS[i][0]) == 0)
            return pk_control(recorder->socket, VERBS[i][1], NULL);
    return pk_fail("hiperf's client has no command '%s'", line);
}

static void serve(const pk_host *host, struct recorder *recorder, int signals, const char *path)
{
    struct pollfd watched[] = {{recorder->private[0], POLLIN, 0}, {signals, POLLIN, 0}};
    char line[LONGEST_LINE + 1];
    size_t length = 0;
    while (!recorder_has_ended(recorder, false) && poll(watched, PK_COUNT_OF(watched), -1) > 0) {
        struct signalfd_siginfo signal;
        char next;
        if (watched[1].revents) {
            if (read(signals, &signal, sizeof signal) > 0 && signal.ssi_signo != SIGCHLD)
                return;
        } else if (read(watched[0].fd, &next, 1) != 1) {
            return;
        } else if (next == '\n') {
            line[length] = '\0';
            length = 0;
            bool has_failed = pk_log_failure(host, obey(recorder, line, path));
            dprintf(recorder->private[1], "%s\n", has_failed ? "FAIL" : "OK");
        } else if (next != '\r' && length < LONGEST_LINE) {
            line[length++] = next;
        }
    }
}

static pk_error *find_descriptor(const pk_translation *given, const char *name, int *fd)
{
    *fd = (int)strtol(pk_given(given, name), NULL, 10);
    return fcntl(*fd, F_GETFD) >= 0
               ? NULL
               : pk_fail_usage(NULL, "hiperf record %s: descriptor %d is not open", name, *fd);
}

int32_t pipes_serve(const pk_host *host, const pk_invocation *invocation,
                    const pk_translation *given)
{
    struct recorder recorder = {.log = -1};
    PK_AUTO_FREE char *folder = NULL;
    pk_error *error = find_descriptor(given, "--pipe_input", &recorder.private[0])
                          ?: find_descriptor(given, "--pipe_output", &recorder.private[1])
                                 ?: recorder_folder(&folder);
    if (error)
        return pk_log_failure(host, error);
    PK_AUTO_FREE char *socket = pk_format("%s/%d.sock", folder, getpid());
    recorder.socket = socket;
    if ((error = recorder_start(&recorder, invocation, &given->words)))
        return pk_log_failure(host, error);

    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGINT);
    sigaddset(&awaited, SIGTERM);
    sigaddset(&awaited, SIGCHLD);
    sigprocmask(SIG_BLOCK, &awaited, NULL);
    PK_AUTO_CLOSE int signals = signalfd(-1, &awaited, SFD_CLOEXEC);
    serve(host, &recorder, signals, recording_path(given));
    /* A client that has gone still gets its recording. */
    if (recorder.pid)
        pk_error_destroy(pk_control(socket, "stop", NULL));
    recorder_has_ended(&recorder, true);
    return recorder.status;
}
