#include "live/control.h"

#include "base/memory.h"
#include "support/cleanup.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

enum {
    BACKLOG = 16,
    LONGEST_COMMAND = 64,
    CLIENT_PATIENCE_MICROSECONDS = 500000
};

static bool is_abandoned(const struct sockaddr_un *address)
{
    struct stat status;
    PK_AUTO_CLOSE int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    return probe >= 0 && lstat(address->sun_path, &status) == 0 && S_ISSOCK(status.st_mode) &&
           connect(probe, (const struct sockaddr *)address, sizeof *address) != 0 &&
           errno == ECONNREFUSED;
}

pk_error *control_open(struct control *control, const char *path)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (!*path || strlen(path) >= sizeof address.sun_path)
        return pk_fail_usage(NULL, "the path of a socket must have 1 to %zu bytes",
                             sizeof address.sun_path - 1);
    memcpy(address.sun_path, path, strlen(path));
    if (is_abandoned(&address))
        unlink(path);

    PK_AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    mode_t mask = umask(S_IXUSR | S_IRWXG | S_IRWXO);
    bool bound = fd >= 0 && bind(fd, (const struct sockaddr *)&address, sizeof address) == 0;
    umask(mask);
    if (!bound || listen(fd, BACKLOG) != 0)
        return pk_fail_usage(NULL, "cannot listen on '%s': %s", path,
                             errno == EADDRINUSE ? "another run or a file has that path"
                                                 : strerror(errno));
    cleanup_add(path);
    *control = (struct control){.path = path, .listener = pk_take_fd(&fd), .client = -1};
    return NULL;
}

void control_close(struct control *control)
{
    if (control->path) {
        unlink(control->path);
        cleanup_forget(control->path);
        close(control->listener);
    }
    control->path = NULL;
    control->listener = -1;
}

void control_answer(struct control *control, const char *outcome, const char *text)
{
    PK_AUTO_CLOSE int client = pk_take_fd(&control->client);
    PK_AUTO_FREE char *line = pk_format("%s %s\n", outcome, text);
    if (client >= 0)
        send(client, line, strlen(line), MSG_NOSIGNAL);
}

static bool is_owner(int client)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(client, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
           (peer.uid == geteuid() || peer.uid == 0);
}

enum control_command control_receive(struct control *control)
{
    static const struct {
        const char *word;
        enum control_command command;
    } commands[] = {
        {"start", CONTROL_START}, {"resume", CONTROL_START},  {"pause", CONTROL_PAUSE},
        {"stop", CONTROL_STOP},   {"status", CONTROL_STATUS},
    };
    if (!control->path || (control->client = accept4(control->listener, 0, 0, SOCK_CLOEXEC)) < 0)
        return CONTROL_NOTHING;
    if (!is_owner(control->client)) {
        control_answer(control, "error", "only the user who started the run may control it");
        return CONTROL_NOTHING;
    }
    struct timeval patience = {.tv_usec = CLIENT_PATIENCE_MICROSECONDS};
    setsockopt(control->client, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    char line[LONGEST_COMMAND + 1] = {0};
    recv(control->client, line, LONGEST_COMMAND, 0);
    line[strcspn(line, "\r\n")] = '\0';
    for (size_t i = 0; i < PK_COUNT_OF(commands); i++)
        if (strcmp(line, commands[i].word) == 0)
            return commands[i].command;
    control_answer(control, "error", "the commands are start, pause, resume, stop and status");
    return CONTROL_NOTHING;
}
