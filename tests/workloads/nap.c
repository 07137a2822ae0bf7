/* Computes, then sleeps. Prints how long it slept. Usage: nap CPU_SECONDS SLEEP_SECONDS */
#include "busy.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

NOT_INLINED static void compute(double seconds)
{
    BUSY_FOR(seconds);
}

NOT_INLINED static double rest(double seconds)
{
    double began = wall_seconds();
    usleep((useconds_t)(seconds * 1e6));
    return wall_seconds() - began;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    compute(strtod(argv[1], NULL));
    printf("%f\n", rest(strtod(argv[2], NULL)));
    return 0;
}
