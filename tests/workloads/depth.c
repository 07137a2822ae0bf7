/* Deep and recursive stacks, and calls into the system's libraries. Usage: depth SCENE [LEVELS] */
#define SECONDS 0.2
#include "calls.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

/* With `works_on_the_way`, some samples see each level with the ones just above it. */
KEPT static void descend(int levels, int works_on_the_way)
{
    volatile char kibibyte[1024];
    for (int i = 0; i < 1024; i++)
        kibibyte[i] = (char)levels;
    if (works_on_the_way)
        BUSY_FOR(0.002);
    if (levels > 1)
        descend(levels - 1, works_on_the_way);
    else
        busy();
    sink += kibibyte[0];
}

/* Its array lies on pages that nothing has touched, below those that the loader has used. */
KEPT static void spacious(void)
{
    volatile char untouched[24 << 10];
    untouched[0] = 0;
    for (int turn = 0; turn < 3; turn++)
        busy();
    sink += untouched[0];
}

KEPT static int fib(int n)
{
    return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

static int is_odd(int n);

KEPT static int is_even(int n)
{
    return n == 0 || is_odd(n - 1);
}

KEPT static int is_odd(int n)
{
    return n != 0 && is_even(n - 1);
}

KEPT static void recurse(void)
{
    REPEAT(sink += fib(10) + is_even(100));
}

KEPT _Noreturn static void spin_and_exit(void)
{
    busy();
    exit(0);
}

/* Unoptimised, its return address is the first byte of never(). */
KEPT static void calls_last(void)
{
    spin_and_exit();
}

KEPT static void never(void)
{
    sink = 0;
}

KEPT static void read_clock(void)
{
    struct timespec now;
    REPEAT(clock_gettime(CLOCK_MONOTONIC, &now));
    sink++;
}

KEPT static void call_library(void)
{
    REPEAT(sink += abs(sink));
    sink++;
}

KEPT static void load_library(const char *path)
{
    dlclose(dlopen(path, RTLD_LAZY));
    sink++;
}

#ifdef AS_LIBRARY
__attribute__((constructor)) KEPT static void constructed(void)
{
    busy();
    sink++;
}
#endif

int main(int argc, char **argv)
{
    const char *scene = argv[1];
    if (strcmp(scene, "deep") == 0 || strcmp(scene, "gradual") == 0)
        descend(argc > 2 ? (int)strtol(argv[2], NULL, 10) : 200, scene[0] == 'g');
    else if (strcmp(scene, "spacious") == 0)
        spacious();
    else if (strcmp(scene, "recurse") == 0)
        recurse();
    else if (strcmp(scene, "noreturn") == 0)
        calls_last();
    else if (strcmp(scene, "clock") == 0)
        read_clock();
    else if (strcmp(scene, "stubs") == 0)
        call_library();
    else if (strcmp(scene, "load") == 0)
        load_library(argv[2]);
    else
        never();
    return 0;
}
