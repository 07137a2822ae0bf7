/* Spends 60, 30 and 10% of its CPU time in three functions. Usage: shares [SECONDS [STATUS]] */
#include "busy.h"

#include <stdlib.h>

NOT_INLINED static void sixty(double seconds)
{
    BUSY_FOR(seconds * 0.6);
}

NOT_INLINED static void thirty(double seconds)
{
    BUSY_FOR(seconds * 0.3);
}

NOT_INLINED static void ten(double seconds)
{
    BUSY_FOR(seconds * 0.1);
}

int main(int argc, char **argv)
{
    double seconds = argc > 1 ? strtod(argv[1], NULL) : 1;
    sixty(seconds);
    thirty(seconds);
    ten(seconds);
    return argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;
}
