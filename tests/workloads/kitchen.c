/*
 * A little of all that a report shows: two processes, named threads, recursion, inlining, page
 * faults and a wait. Usage: kitchen [CHOP_SECONDS [DEPTH]]
 */
#include "busy.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define PAGES 4000
#define PAGE_BYTES 4096

static volatile int calls_made;

__attribute__((always_inline)) static inline void season(void)
{
    BUSY_FOR(0.05);
}

NOT_INLINED static void chop(double seconds)
{
    BUSY_FOR(seconds); /* the hot line of chop */
}

NOT_INLINED static void stir(int depth)
{
    if (depth)
        stir(depth - 1);
    else
        chop(0.05);
    calls_made++;
}

NOT_INLINED static void cook(double chop_seconds, int depth)
{
    chop(chop_seconds);
    stir(depth);
    season();
    calls_made++;
}

NOT_INLINED static void *wash(void *unused)
{
    prctl(PR_SET_NAME, "washer");
    volatile char *plates = mmap(NULL, (size_t)PAGES * PAGE_BYTES, PROT_READ | PROT_WRITE,
                                 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)plates, (size_t)PAGES * PAGE_BYTES, MADV_NOHUGEPAGE);
    for (size_t page = 0; page < PAGES; page++)
        plates[page * PAGE_BYTES] = 1;
    BUSY_FOR(0.1);
    usleep(200000);
    return unused;
}

NOT_INLINED static void serve(void)
{
    prctl(PR_SET_NAME, "waiter");
    BUSY_FOR(0.05);
}

int main(int argc, char **argv)
{
    if (fork() == 0) {
        serve();
        return 0;
    }
    pthread_t washer;
    pthread_create(&washer, NULL, wash, NULL);
    cook(argc > 1 ? strtod(argv[1], NULL) : 0.3, argc > 2 ? (int)strtol(argv[2], NULL, 10) : 5);
    pthread_join(washer, NULL);
    wait(NULL);
    return 0;
}
