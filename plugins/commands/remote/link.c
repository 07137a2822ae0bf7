#include "link.h"

#include "base/status.h"
#include "base/system.h"
#include "protocol.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>

/* The quotes keep a terminal's echo of the script from being taken for its answer. */
#define MISSING "profkit-remote/missing"
#define SCRIPT                                          \
    "command -v \"${PROFKIT:-profkit}\" >/dev/null && " \
    "exec \"${PROFKIT:-profkit}\" remote --serve; "     \
    "echo profkit-remote/'missing'; exit 127\n"
#define CLOSING_TIME (2 * PK_SECOND)

enum {
    LONGEST_LINE = 256,
    CLOSING_STEP_MICROSECONDS = 2000
};

/* ssh and adb would start a login shell, which talks and may be of any kind. */
static char *with_shell(const char *command)
{
    static const char *const SHELLS[] = {"sh", "bash", "dash", "ash", "ksh", "mksh", "zsh"};
    PK_AUTO_FREE char *copy = pk_strdup(command);
    const char *last = "";
    for (char *rest = copy, *word; (word = strsep(&rest, " \t"));)
        last = *word ? pk_base_name(word) : last;
    for (size_t i = 0; i < PK_COUNT_OF(SHELLS); i++)
        if (strcmp(last, SHELLS[i]) == 0)
            return pk_strdup(command);
    return pk_format("%s sh", command);
}

static void give_terminal(int terminal, pid_t group)
{
    sigset_t stop, before;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTTOU);
    sigprocmask(SIG_BLOCK, &stop, &before);
    if (terminal >= 0)
        tcsetpgrp(terminal, group);
    sigprocmask(SIG_SETMASK, &before, NULL);
}

static pk_error *start(struct link *link, const pk_invocation *invocation, int terminal)
{
    int to[2], from[2];
    if (pipe2(to, O_CLOEXEC) != 0 || pipe2(from, O_CLOEXEC) != 0 || (link->pid = fork()) < 0)
        return pk_fail_errno(errno, "cannot start a process");
    if (link->pid == 0) {
        setpgid(0, 0);
        give_terminal(terminal, getpid());
        invocation->restore();
        if (dup2(to[0], STDIN_FILENO) >= 0 && dup2(from[1], STDOUT_FILENO) >= 0)
            execlp("sh", "sh", "-c", with_shell(link->command), NULL);
        _exit(127);
    }
    setpgid(link->pid, link->pid);
    close(to[0]);
    close(from[1]);
    link->to = to[1];
    link->from = from[0];
    /* If the command has ended already, the wait for its answer says so. */
    write_all(link->to, SCRIPT, strlen(SCRIPT));
    return NULL;
}

/* Byte by byte, since frames follow. Greetings and prompts come before it. */
static pk_error *await_hello(struct link *link)
{
    PK_AUTO_VECTOR pk_scratch line = {0};
    PK_AUTO_FREE char *said = pk_strdup("");
    struct pollfd watched[] = {{link->from, POLLIN, 0}, {link->signals, POLLIN, 0}};
    for (char next; poll(watched, PK_COUNT_OF(watched), -1) > 0;) {
        int signal = signals_take(link->signals);
        if (signal && signal != SIGCHLD)
            return pk_fail("stopped before it gave a shell");
        if (!watched[0].revents)
            continue;
        if (read(link->from, &next, 1) != 1)
            break;
        if (line.count == LONGEST_LINE)
            memmove(line.rows, line.rows + 1, line.count--);
        const char *text = pk_text_append(&line, "%.*s", next != '\n' && next != '\r', &next);
        if (next != '\n')
            continue;
        if (pk_ends_with(text, HELLO))
            return NULL;
        if (pk_ends_with(text, MISSING))
            return pk_fail("profkit is not on the PATH there; install it, or end the command with "
                           "`env PROFKIT=/its/path`");
        free(said);
        said = pk_format("; its last words were '%s'", text);
        line.count = 0;
    }
    int status = link_close(link);
    return pk_fail("it ended with status %d before profkit answered%s. It must give a shell that "
                   "reads standard input, where profkit is new enough to have --remote",
                   pk_shell_status(status), said);
}

/*
 * In a process group of its own, the command outlives a Ctrl-C, so the result can still come. Until
 * the far end answers it has the terminal, to ask for a password.
 */
pk_error *link_open(struct link *link, const pk_invocation *invocation)
{
    link->to = link->from = -1;
    PK_AUTO_CLOSE int terminal = open("/dev/tty", O_RDWR | O_CLOEXEC);
    if (terminal >= 0 && tcgetpgrp(terminal) != getpgrp())
        close(pk_take_fd(&terminal));
    pk_error *error = start(link, invocation, terminal) ?: await_hello(link);
    give_terminal(terminal, getpgrp());
    return error;
}

int link_close(struct link *link)
{
    pk_close_at_exit_(&link->to);
    pk_close_at_exit_(&link->from);
    link->to = link->from = -1;
    int status = 0;
    uint64_t deadline = pk_now(CLOCK_MONOTONIC) + CLOSING_TIME;
    while (link->pid > 0 && waitpid(link->pid, &status, WNOHANG) == 0) {
        if (pk_now(CLOCK_MONOTONIC) > deadline)
            kill(-link->pid, SIGKILL);
        usleep(CLOSING_STEP_MICROSECONDS);
    }
    link->pid = 0;
    return status;
}
