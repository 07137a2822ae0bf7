/* The sending end of a control socket: one line out, and one line back. */
#include <errno.h>
#include <poll.h>
#include <profkit/client.h>
#include <stdbool.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

#define OK "ok "

enum {
    LONGEST_LINE = 8192,
    PATIENCE_SECONDS = 10,
    PATIENCE_FOR_OUTPUT = 120 /* the first one must find names for all that was sampled */
};

static pk_error *fail_to_answer(const char *path, int seconds)
{
    return pk_fail("the run on %s did not answer within %d s; if it is suspended, continue it with "
                   "fg or SIGCONT",
                   path, seconds);
}

static pk_error *connect_to(int fd, const char *path)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (strlen(path) >= sizeof address.sun_path)
        return pk_fail("%s: too long for the path of a socket", path);
    memcpy(address.sun_path, path, strlen(path));
    if (TEMP_FAILURE_RETRY(connect(fd, (const struct sockaddr *)&address, sizeof address)) == 0)
        return NULL;
    if (errno == ENOENT || errno == ECONNREFUSED)
        return pk_fail("no run is listening on %s; start one with --control", path);
    if (errno == EAGAIN)
        return fail_to_answer(path, PATIENCE_SECONDS);
    if (errno == EACCES)
        return pk_fail("%s: only the user who started the run may control it", path);
    return pk_fail_errno(errno, "cannot connect to %s", path);
}

static long long milliseconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

/* The caller's signals, such as those of a timer, must not start the wait anew. */
static bool answers_in_time(int fd, int seconds)
{
    long long deadline = milliseconds_now() + seconds * 1000LL;
    for (long long left; (left = deadline - milliseconds_now()) > 0;)
        if (poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, (int)left) > 0)
            return true;
    return false;
}

static pk_error *converse(int fd, const char *path, const char *command, char line[LONGEST_LINE])
{
    snprintf(line, LONGEST_LINE, "%s\n", command);
    /* If this fails, the run has hung up, and may have said why. */
    TEMP_FAILURE_RETRY(send(fd, line, strlen(line), MSG_NOSIGNAL));
    /* A run that stops removes its socket, and answers when its outputs are written. */
    int patience = strcmp(command, "output") == 0 ? PATIENCE_FOR_OUTPUT : PATIENCE_SECONDS;
    if (!answers_in_time(fd, patience) && access(path, F_OK) == 0)
        return fail_to_answer(path, patience);
    size_t length = 0;
    for (ssize_t got;
         (got = TEMP_FAILURE_RETRY(read(fd, line + length, LONGEST_LINE - 1 - length))) > 0;)
        length += (size_t)got;
    line[length - (length && line[length - 1] == '\n')] = '\0';

    const char *rest = strchr(line, ' ');
    if (!rest)
        return pk_fail("the run ended before it answered");
    return strncmp(line, OK, strlen(OK)) == 0 ? NULL : pk_fail("%s", rest + 1);
}

/* On success, `line` has the answer. */
static pk_error *ask(const char *socket_path, const char *command, char line[LONGEST_LINE])
{
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return pk_fail_errno(errno, "cannot make a socket");
    /* It limits the wait to connect. */
    struct timeval patience = {.tv_sec = PATIENCE_SECONDS};
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    pk_error *error = connect_to(fd, socket_path);
    if (!error)
        error = converse(fd, socket_path, command, line);
    close(fd);
    return error;
}

pk_error *pk_control(const char *socket_path, const char *command, pk_run_state *state)
{
    char line[LONGEST_LINE];
    pk_error *error = ask(socket_path, command, line);
    if (!error && state)
        snprintf(state->text, sizeof state->text, "%.15s", line + strlen(OK));
    return error;
}

pk_error *pk_control_output(const char *socket_path, char **path)
{
    char line[LONGEST_LINE];
    pk_error *error = ask(socket_path, "output", line);
    if (path && !(*path = error ? NULL : strdup(line + strlen(OK))) && !error)
        return pk_fail("out of memory");
    return error;
}
