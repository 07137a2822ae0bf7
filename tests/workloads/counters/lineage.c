/*
 * Each of its working functions reads memory a known number of times, in the process and the
 * program that the first argument arranges.
 */
#include "../busy.h"

#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile int cell;

#define READER(name, reads)                        \
    NOT_INLINED static void name(void)             \
    {                                              \
        for (int turn = 0; turn < (reads); turn++) \
            (void)cell;                            \
    }

READER(before, 100000)
READER(in_child, 20000)
READER(after, 3000)
READER(in_leaf, 400)
READER(on_request, 50)

/* Warms up, forks a worker, and both then wait. The parent serves each line that it reads. */
static void serve(void)
{
    signal(SIGTERM, SIG_IGN);
    int requests[2];
    if (pipe(requests) != 0)
        return;
    char letter;
    if (fork() == 0) {
        close(requests[1]);
        while (read(requests[0], &letter, 1) == 1) {
            in_child();
            dprintf(STDOUT_FILENO, "served\n");
        }
        _exit(0);
    }
    dprintf(STDOUT_FILENO, "ready\n");
    while (read(STDIN_FILENO, &letter, 1) == 1) {
        on_request();
        if (write(requests[1], &letter, 1) != 1)
            break;
    }
    close(requests[1]);
}

int main(int argc, char **argv)
{
    const char *how = argc > 1 ? argv[1] : "";
    char *leaf[] = {argv[0], "leaf", NULL};
    if (strcmp(how, "leaf") == 0) {
        in_leaf();
        return 0;
    }
    before();
    pid_t child = -1;
    if (strcmp(how, "fork") == 0)
        child = fork();
    else if (strcmp(how, "raw-fork") == 0)
        child = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
    else if (strcmp(how, "spawn") == 0)
        posix_spawn(&child, leaf[0], NULL, NULL, leaf, NULL);
    else if (strcmp(how, "exec") == 0)
        execv(leaf[0], leaf);
    else if (strcmp(how, "serve") == 0)
        serve();
    if (child == 0) {
        in_child();
        return 0;
    }
    wait(NULL);
    after();
    return 0;
}
