/* Two threads on one CPU pass a byte back and forth. Usage: ping_pong SECONDS */
#define _GNU_SOURCE
#include "busy.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

static int there[2], back[2];

static void *answer(void *unused)
{
    for (char byte; read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1;)
        continue;
    return unused;
}

int main(int count, char **arguments)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    pthread_t other;
    if (count != 2 || sched_setaffinity(0, sizeof one, &one) || pipe(there) || pipe(back) ||
        pthread_create(&other, NULL, answer, NULL))
        return 1;
    char byte = 0;
    for (double end = strtod(arguments[1], NULL); thread_seconds() < end;)
        if (write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1)
            return 1;
    close(there[1]);
    return pthread_join(other, NULL);
}
