/*
 * Threads for a profiler to attach to. It prints a line when they are there, and runs until killed.
 *
 *     team pair         the threads "left" and "right" spin in functions of those names
 *     team orphans      likewise, and the main thread ends
 *     team churn        threads spin for a millisecond each, one after another
 *     team storm        three threads each start and end threads as fast as they can
 *     team idle COUNT   that many threads wait, and the main thread spins in left()
 *     team late LIBRARY like pair; after a line of input, the main thread loads a library whose
 *                       function `left` then runs
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "busy.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void (*_Atomic loaded)(double seconds);

NOT_INLINED static void *left(void *unused)
{
    while (!loaded)
        BUSY_FOR(0.01);
    loaded(1e6);
    return unused;
}

NOT_INLINED static void *right(void *unused)
{
    BUSY_FOR(1e6);
    return unused;
}

NOT_INLINED static void *brief(void *unused)
{
    BUSY_FOR(0.001);
    return unused;
}

static void *idle(void *unused)
{
    pause();
    return unused;
}

static void *nothing(void *unused)
{
    return unused;
}

static void *storm(void *unused)
{
    for (pthread_t thread; pthread_create(&thread, NULL, nothing, NULL) == 0;)
        pthread_join(thread, NULL);
    return unused;
}

static pthread_t start(void *(*function)(void *), const char *name)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, function, NULL) != 0)
        abort();
    pthread_setname_np(thread, name);
    return thread;
}

static void ready(void)
{
    puts("ready");
    fflush(stdout);
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "pair";
    if (strcmp(mode, "churn") == 0) {
        for (ready();;)
            pthread_join(start(brief, "brief"), NULL);
    }
    if (strcmp(mode, "storm") == 0) {
        start(storm, "storm");
        start(storm, "storm");
        ready();
        storm(NULL);
    }
    if (strcmp(mode, "idle") == 0 && argc > 2) {
        for (long count = strtol(argv[2], NULL, 10); count > 0; count--)
            start(idle, "idle");
        ready();
        left(NULL);
    }
    start(left, "left");
    start(right, "right");
    ready();
    if (strcmp(mode, "orphans") == 0)
        pthread_exit(NULL);
    if (strcmp(mode, "late") == 0 && argc > 2 && getchar() != EOF)
        loaded = dlsym(dlopen(argv[2], RTLD_NOW), "run");
    return pause();
}
