/*
 * Work that is hard on a profiler. It prints how many seconds it took.
 * Usage: churn ping-pong|threads|mappings|compute|crowd COUNT
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "busy.h"

#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static int there[2], back[2];
static pthread_barrier_t all_there;

static void *answer(void *unused)
{
    for (char byte; read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1;)
        continue;
    return unused;
}

/* Two threads on one CPU pass a byte back and forth. */
NOT_INLINED static int ping_pong(long count)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    pthread_t other;
    if (sched_setaffinity(0, sizeof one, &one) || pipe(there) || pipe(back) ||
        pthread_create(&other, NULL, answer, NULL))
        return 1;
    for (char byte = 0; count > 0; count--)
        if (write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1)
            return 1;
    close(there[1]);
    return pthread_join(other, NULL);
}

static void *end_at_once(void *unused)
{
    return unused;
}

static int short_threads(long count)
{
    for (pthread_t thread; count > 0; count--)
        if (pthread_create(&thread, NULL, end_at_once, NULL) || pthread_join(thread, NULL))
            return 1;
    return 0;
}

static int mappings(long count)
{
    for (; count > 0; count--)
        if (munmap(mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
                   4096))
            return 1;
    return 0;
}

static int compute(long count)
{
    unsigned long value = 1;
    for (; count > 0; count--)
        value = (value ^ value >> 7) * 2654435761U + 1;
    return value == 0;
}

static void *jostle(void *unused)
{
    pthread_barrier_wait(&all_there);
    BUSY_FOR(0.0012);
    return unused;
}

/* All of them want a CPU at once. */
static int crowd(long count)
{
    pthread_t *threads = calloc((size_t)count, sizeof *threads);
    pthread_barrier_init(&all_there, NULL, (unsigned)count);
    for (long i = 0; i < count; i++)
        if (pthread_create(&threads[i], NULL, jostle, NULL))
            exit(1);
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    free(threads);
    return 0;
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int count, char **arguments)
{
    if (count != 3)
        return 2;
    const char *scene = arguments[1];
    long number = strtol(arguments[2], NULL, 10);
    double began = now();
    int failed = !strcmp(scene, "ping-pong")  ? ping_pong(number)
                 : !strcmp(scene, "threads")  ? short_threads(number)
                 : !strcmp(scene, "mappings") ? mappings(number)
                 : !strcmp(scene, "compute")  ? compute(number)
                                              : crowd(number);
    printf("%f\n", now() - began);
    return failed;
}
