/* Wanders through ever new stacks of a few functions. Usage: new_stacks SECONDS */
#include "busy.h"

#include <stdlib.h>

enum {
    DEPTH = 40
};

static volatile unsigned sink;

static void descend(unsigned long long path, int depth);

#define STEP(name)                                                   \
    NOT_INLINED static void name(unsigned long long path, int depth) \
    {                                                                \
        descend(path >> 1, depth + 1);                               \
        sink += __LINE__;                                            \
    }

STEP(left)
STEP(right)

static void descend(unsigned long long path, int depth)
{
    if (depth < DEPTH)
        (path & 1 ? left : right)(path, depth);
    for (int turn = 0; depth == DEPTH && turn < 5000; turn++)
        sink++;
}

int main(int argc, char **argv)
{
    double seconds = argc > 1 ? atof(argv[1]) : 1;
    for (unsigned long long path = 1; thread_seconds() < seconds;)
        descend((path = path * 6364136223846793005ULL + 1442695040888963407ULL) >> 20, 0);
    return 0;
}
