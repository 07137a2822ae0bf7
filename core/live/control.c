#include "live/control.h"

#include "base/memory.h"
#include "support/cleanup.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

enum {
    LONGEST_COMMAND = 64
};

static bool watch(const struct control *control, int fd)
{
    struct epoll_event event = {.events = EPOLLIN};
    return epoll_ctl(control->events, EPOLL_CTL_ADD, fd, &event) == 0;
}

static int take_silent(struct control *control, uint32_t index)
{
    int *place = &control->silent[index];
    int client = *place;
    memmove(place, place + 1, (--control->silent_count - index) * sizeof *place);
    epoll_ctl(control->events, EPOLL_CTL_DEL, client, NULL);
    return client;
}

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
    if (!bound || listen(fd, SOMAXCONN) != 0)
        return pk_fail_usage(NULL, "cannot listen on '%s': %s", path,
                             errno == EADDRINUSE ? "another run or a file has that path"
                                                 : strerror(errno));
    cleanup_add(path);
    control->path = path;
    control->listener = pk_take_fd(&fd);
    control->events = epoll_create1(EPOLL_CLOEXEC);
    return control->events >= 0 && watch(control, control->listener)
               ? NULL
               : pk_fail_errno(errno, "cannot listen on '%s'", path);
}

void control_close(struct control *control)
{
    if (control->path) {
        unlink(control->path);
        cleanup_forget(control->path);
        close(control->listener);
        while (control->silent_count)
            close(take_silent(control, 0));
        close(pk_take_fd(&control->events));
    }
    control->path = NULL;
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

static bool has_spoken(int client)
{
    char first;
    return recv(client, &first, 1, MSG_PEEK) >= 0 || errno != EAGAIN;
}

/* The client that has waited longest with a command, or -1. */
static int next_client(struct control *control)
{
    for (uint32_t i = 0; i < control->silent_count; i++)
        if (has_spoken(control->silent[i]))
            return take_silent(control, i);
    for (uint32_t i = 0; i < PK_COUNT_OF(control->silent); i++) {
        int client = accept4(control->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
        if (client < 0 || !is_owner(client) || has_spoken(client) || !watch(control, client))
            return client;
        if (control->silent_count == PK_COUNT_OF(control->silent))
            close(take_silent(control, 0));
        control->silent[control->silent_count++] = client;
    }
    return -1;
}

enum control_command control_receive(struct control *control)
{
    static const struct {
        const char *word;
        enum control_command command;
    } commands[] = {
        {"start", CONTROL_START}, {"resume", CONTROL_START},  {"pause", CONTROL_PAUSE},
        {"stop", CONTROL_STOP},   {"status", CONTROL_STATUS}, {"output", CONTROL_OUTPUT},
    };
    if (!control->path || (control->client = next_client(control)) < 0)
        return CONTROL_NOTHING;
    if (!is_owner(control->client)) {
        control_answer(control, "error", "only the user who started the run may control it");
        return CONTROL_NOTHING;
    }
    char line[LONGEST_COMMAND + 1] = {0};
    recv(control->client, line, LONGEST_COMMAND, 0);
    line[strcspn(line, "\r\n")] = '\0';
    for (size_t i = 0; i < PK_COUNT_OF(commands); i++)
        if (strcmp(line, commands[i].word) == 0)
            return commands[i].command;
    control_answer(control, "error",
                   "the commands are start, pause, resume, stop, status and output");
    return CONTROL_NOTHING;
}
