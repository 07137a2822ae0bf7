/*
 * A process with a thread, a child that only forks, and one that runs COMMAND if there is one. Each
 * of the first three spins for SECONDS and takes a known number of page faults.
 * Usage: family SECONDS [COMMAND...]
 */
#include "busy.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static void take_faults(size_t count)
{
    size_t page = (size_t)getpagesize();
    char *pages =
        mmap(NULL, count * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(pages, count * page, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < count; i++)
        ((volatile char *)pages)[i * page] = 1;
    munmap(pages, count * page);
}

NOT_INLINED static void in_parent(double seconds)
{
    take_faults(1000);
    BUSY_FOR(seconds);
}

NOT_INLINED static void *in_thread(void *seconds)
{
    prctl(PR_SET_NAME, "helper");
    take_faults(2000);
    BUSY_FOR(*(double *)seconds);
    return NULL;
}

NOT_INLINED static void in_child(double seconds)
{
    prctl(PR_SET_NAME, "child");
    take_faults(4000);
    BUSY_FOR(seconds);
}

int main(int argc, char **argv)
{
    double seconds = argc > 1 ? strtod(argv[1], NULL) : 0;
    if (fork() == 0) {
        in_child(seconds);
        _exit(0);
    }
    if (argc > 2 && fork() == 0)
        _exit(execvp(argv[2], argv + 2));
    pthread_t thread;
    pthread_create(&thread, NULL, in_thread, &seconds);
    in_parent(seconds);
    pthread_join(thread, NULL);
    while (wait(NULL) > 0)
        continue;
    return 0;
}
