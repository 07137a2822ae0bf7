/*
 * Computes in bursts that are shorter than a sampling period, with sleeps between them. It prints
 * the CPU seconds of brief(), of lengthy() and of all. Usage: bursts CPU_SECONDS
 */
#include "busy.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define COUNT_TO(limit)                                              \
    for (volatile int turn_ = 0; turn_ < (limit); turn_ = turn_ + 1) \
    continue

NOT_INLINED static void brief(int work)
{
    COUNT_TO(work);
}

NOT_INLINED static void lengthy(int work)
{
    COUNT_TO(3 * work);
}

static double timed(void (*burst)(int), int work)
{
    usleep(300);
    double began = thread_seconds();
    burst(work);
    return thread_seconds() - began;
}

int main(int count, char **arguments)
{
    int work = (int)(1e6 * 200e-6 / timed(brief, 1000000));
    double first = 0, second = 0;
    while (thread_seconds() < (count > 1 ? atof(arguments[1]) : 1)) {
        first += timed(brief, work);
        second += timed(lengthy, work);
    }
    printf("%f %f %f\n", first, second, thread_seconds());
    return 0;
}
