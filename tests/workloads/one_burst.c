/*
 * Computes steadily, but for one burst of 300 ms. Prints when that began and ended, in seconds
 * since main() did. Usage: one_burst [SECONDS_BEFORE [SECONDS_AFTER]]
 */
#include "busy.h"

#include <stdio.h>
#include <stdlib.h>

/* A macro, so that the samples land in the function that uses it. */
#define BUSY_UNTIL(end)                                                 \
    while (wall_seconds() < (end))                                      \
        for (volatile int turn_ = 0; turn_ < 100000; turn_ = turn_ + 1) \
    continue

NOT_INLINED static double steady(double end)
{
    BUSY_UNTIL(end);
    return wall_seconds();
}

/* Its code differs from that of steady(), or the compiler would make the two one. */
NOT_INLINED static double burst(double start)
{
    BUSY_UNTIL(start + 0.3);
    return wall_seconds();
}

int main(int count, char **arguments)
{
    double began = wall_seconds();
    double start = steady(began + (count > 1 ? atof(arguments[1]) : 1));
    double end = burst(start);
    steady(end + (count > 2 ? atof(arguments[2]) : 0.7));
    printf("%f %f\n", start - began, end - began);
    return 0;
}
