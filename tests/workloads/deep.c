/* Stacks that no fixed copy holds. Usage: deep deep|altstack [SECONDS [LEVELS]] */
#include "busy.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

static double seconds = 0.5;
static volatile int returns; /* so that no call is a tail call */

NOT_INLINED static void work(void)
{
    BUSY_FOR(seconds);
}

NOT_INLINED static void descend(int levels)
{
    volatile char page[4200];
    page[0] = page[sizeof page - 1] = (char)levels;
    if (levels > 1)
        descend(levels - 1);
    else
        work();
    returns += page[0];
}

static void handle(int number)
{
    work();
    returns += number;
}

NOT_INLINED static void interrupted(void)
{
    stack_t other = {.ss_sp = malloc(64 << 10), .ss_size = 64 << 10};
    sigaltstack(&other, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handle, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR1);
    free(other.ss_sp);
}

int main(int count, char **arguments)
{
    if (count > 2)
        seconds = strtod(arguments[2], NULL);
    if (count > 1 && strcmp(arguments[1], "altstack") == 0)
        interrupted();
    else
        descend(count > 3 ? (int)strtol(arguments[3], NULL, 10) : 250);
    return returns == -1;
}
