/*
 * Thousands of short threads or processes, one after another. Each takes FAULTS page faults, and
 * then computes for MICROSECONDS. Usage: swarm threads|processes COUNT MICROSECONDS
 */
#include "busy.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    FAULTS = 5
};

static double seconds;

NOT_INLINED static void *brief(void *unused)
{
    size_t page = (size_t)getpagesize();
    volatile char *pages =
        mmap(NULL, FAULTS * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (size_t i = 0; i < FAULTS; i++)
        pages[i * page] = 1;
    munmap((void *)pages, FAULTS * page);
    while (seconds > 0 && thread_seconds() < seconds)
        continue;
    return unused;
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    seconds = strtod(argv[3], NULL) / 1e6;
    for (long count = strtol(argv[2], NULL, 10); count > 0; count--) {
        pthread_t thread;
        if (strcmp(argv[1], "threads") == 0) {
            if (pthread_create(&thread, NULL, brief, NULL) != 0)
                return 1;
            pthread_join(thread, NULL);
        } else if (fork() == 0) {
            _exit(brief(NULL) != NULL);
        } else if (wait(NULL) < 0) {
            return 1;
        }
    }
    return 0;
}
