/* Two threads that spin about 8 KiB down their stacks. Usage: deep_pair SECONDS */
#include "busy.h"

#include <pthread.h>
#include <stdlib.h>

NOT_INLINED static int descend(int depth, double seconds)
{
    volatile char frame[240];
    frame[0] = (char)depth;
    if (depth > 0)
        return descend(depth - 1, seconds) + frame[0];
    BUSY_FOR(seconds);
    return frame[0];
}

static void *work(void *seconds)
{
    descend(30, *(double *)seconds);
    return NULL;
}

int main(int argc, char **argv)
{
    double seconds = argc > 1 ? strtod(argv[1], NULL) : 1;
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, work, &seconds);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
