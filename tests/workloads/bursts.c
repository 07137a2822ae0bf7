/*
 * Computes in bursts that are shorter than a sampling period, with sleeps between them. lengthy()
 * does three times the work of brief(). It prints its CPU seconds. Usage: bursts CPU_SECONDS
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

int main(int count, char **arguments)
{
    double began = thread_seconds();
    brief(4000000);
    int work = (int)(4e6 * 200e-6 / (thread_seconds() - began));
    /* The scheduler may switch threads at a reading of the CPU clock, so readings are rare. */
    while (thread_seconds() < (count > 1 ? atof(arguments[1]) : 1)) {
        for (int round = 0; round < 100; round++) {
            usleep(300);
            brief(work);
            usleep(300);
            lengthy(work);
        }
    }
    printf("%f\n", thread_seconds());
    return 0;
}
