/* Runs profkit as a child that is attached to this process, and steers it over a control socket. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <profkit/client.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    FIXED_ARGUMENTS = 12,
    MESSAGE_LIMIT = 2048,
    RETRY_MICROSECONDS = 2000,
    SOCKET_PATH_LIMIT = 108
};

struct pk_client {
    pid_t profiler; /* 0 once it has been waited for */
    int messages;   /* a file that holds its standard error */
    char socket[SOCKET_PATH_LIMIT];
};

static pk_error *choose_socket(pk_client *client)
{
    uint64_t unguessable;
    if (getrandom(&unguessable, sizeof unguessable, 0) != sizeof unguessable)
        return pk_fail_errno(errno, "cannot name a control socket");
    const char *folder = secure_getenv("TMPDIR");
    bool usable = folder && *folder == '/' && strlen(folder) < SOCKET_PATH_LIMIT / 2;
    snprintf(client->socket, sizeof client->socket, "%s/profkit-%016" PRIx64 ".sock",
             usable ? folder : P_tmpdir, unguessable);
    return NULL;
}

static int spawn(pk_client *client, const char *const *arguments)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, client->messages, STDERR_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    /* It must not keep the program's pipes and sockets open. */
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    int result = posix_spawnp(&client->profiler, arguments[0], &actions, &attributes,
                              (char *const *)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return result;
}

static pk_error *launch(pk_client *client, const pk_client_options *options)
{
    size_t flag_count = 0;
    while (options->flags && options->flags[flag_count])
        flag_count++;
    const char **arguments = calloc(FIXED_ARGUMENTS + flag_count, sizeof *arguments);
    if (!arguments)
        return pk_fail("out of memory");
    char pid[16];
    snprintf(pid, sizeof pid, "%d", getpid());
    const char *program = options->profkit ? options->profkit : secure_getenv("PROFKIT");

    const char **next = arguments;
    *next++ = program = program ? program : "profkit";
    *next++ = options->pipeline ? "run" : "record";
    if (options->pipeline)
        *next++ = options->pipeline;
    const char *steering[] = {"-q", "--paused", "--control", client->socket, "-p", pid};
    next = mempcpy(next, steering, sizeof steering);
    if (options->output) {
        *next++ = "-o";
        *next++ = options->output;
    }
    if (flag_count)
        memcpy(next, options->flags, flag_count * sizeof *next);

    int result = spawn(client, arguments);
    free(arguments);
    if (result == 0)
        return NULL;
    client->profiler = 0;
    return pk_fail("cannot run %s: %s; put it on PATH, or set PROFKIT", program, strerror(result));
}

/* A program that ignores SIGCHLD, or waits for all its children, gets ECHILD here. */
static bool has_ended(pk_client *client, int options)
{
    if (client->profiler && TEMP_FAILURE_RETRY(waitpid(client->profiler, NULL, options)) != 0)
        client->profiler = 0;
    return !client->profiler;
}

/* Ends the profiler. Its own words say more than the error does, if it has left any. */
static pk_error *explain(pk_client *client, pk_error *error)
{
    if (!error)
        return NULL;
    if (!has_ended(client, WNOHANG)) {
        kill(client->profiler, SIGTERM);
        kill(client->profiler, SIGCONT);
    }
    has_ended(client, 0);
    char text[MESSAGE_LIMIT];
    ssize_t length = pread(client->messages, text, sizeof text - 1, 0);
    if (length <= 0)
        return error;
    pk_error_destroy(error);
    text[length - (text[length - 1] == '\n')] = '\0';
    return pk_fail("%s", text);
}

static void release(pk_client *client)
{
    if (client->messages >= 0)
        close(client->messages);
    free(client);
}

static pk_error *await_socket(pk_client *client)
{
    pk_error *error;
    while ((error = pk_control(client->socket, "status", NULL)) && !has_ended(client, WNOHANG)) {
        pk_error_destroy(error);
        usleep(RETRY_MICROSECONDS);
    }
    return error;
}

static pk_error *start(pk_client *client, const pk_client_options *options)
{
    client->messages = memfd_create("profkit-messages", MFD_CLOEXEC);
    if (client->messages < 0)
        return pk_fail_errno(errno, "cannot start a profiler");
    pk_error *error;
    if ((error = choose_socket(client)) || (error = launch(client, options)) ||
        (error = explain(client, await_socket(client))))
        return error;
    return options->paused ? NULL : pk_client_resume(client);
}

pk_error *pk_client_start(const pk_client_options *options, pk_client **client)
{
    *client = NULL;
    pk_client_options ours = {0};
    if (options && options->size < offsetof(pk_client_options, output))
        return pk_fail_usage(NULL, "set the options' size to sizeof(pk_client_options)");
    if (options)
        memcpy(&ours, options, options->size < sizeof ours ? options->size : sizeof ours);
    if (ours.pipeline && ours.output)
        return pk_fail_usage(NULL, "a pipeline names its own outputs; leave `output` NULL");

    pk_client *started = calloc(1, sizeof *started);
    if (!started)
        return pk_fail("out of memory");
    pk_error *error = start(started, &ours);
    if (error)
        release(started);
    else
        *client = started;
    return error;
}

pk_error *pk_client_pause(pk_client *client)
{
    return explain(client, pk_control(client->socket, "pause", NULL));
}

pk_error *pk_client_resume(pk_client *client)
{
    return explain(client, pk_control(client->socket, "resume", NULL));
}

pk_error *pk_client_output(pk_client *client, char **path)
{
    pk_error *error = pk_control_output(client->socket, path);
    return has_ended(client, WNOHANG) ? explain(client, error) : error;
}

pk_error *pk_client_stop(pk_client *client)
{
    pk_error *error = explain(client, pk_control(client->socket, "stop", NULL));
    has_ended(client, 0);
    release(client);
    return error;
}
