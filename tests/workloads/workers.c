/* A server that has rewritten its title, and whose one worker is a process. */
#include "busy.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

NOT_INLINED static void serve(void)
{
    BUSY_FOR(600);
}

int main(int count, char **arguments)
{
    size_t room = (size_t)(strchr(arguments[count - 1], '\0') - arguments[0]);
    memset(arguments[0], 0, room);
    snprintf(arguments[0], room, "server *:6379");
    if (fork() == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        puts("ready");
        fflush(stdout);
        serve();
    }
    pause();
}
