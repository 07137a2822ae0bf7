/*
 * Stacks that are alike but for one frame far from their top, on a thread that changes CPU.
 * Usage: shifting SECONDS
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "busy.h"

#include <sched.h>
#include <stdlib.h>

static volatile int returns; /* so that no call is a tail call, and no two functions are merged */

NOT_INLINED static void work_for_left(void)
{
    BUSY_FOR(0.002);
    returns += 1;
}

NOT_INLINED static void work_for_right(void)
{
    BUSY_FOR(0.002);
    returns += 2;
}

static void (*volatile work)(void);

NOT_INLINED static void descend(int levels)
{
    volatile char room[2048];
    room[0] = 0;
    if (levels)
        descend(levels - 1);
    else
        work();
    returns += room[0];
}

NOT_INLINED static void left(void)
{
    work = work_for_left;
    descend(60);
    returns += 3;
}

NOT_INLINED static void right(void)
{
    work = work_for_right;
    descend(60);
    returns += 4;
}

NOT_INLINED static void choose(int levels, int turn)
{
    volatile char room[2048];
    room[0] = 0;
    if (levels)
        choose(levels - 1, turn);
    else if (turn % 2)
        left();
    else
        right();
    returns += room[0];
}

int main(int count, char **arguments)
{
    double seconds = count > 1 ? strtod(arguments[1], NULL) : 0.5;
    for (int turn = 0; thread_seconds() < seconds; turn++) {
        cpu_set_t one;
        CPU_ZERO(&one);
        CPU_SET(turn / 3 % 2, &one);
        sched_setaffinity(0, sizeof one, &one);
        choose(20, turn);
    }
    return 0;
}
