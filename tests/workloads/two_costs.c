/*
 * compute() only computes, and touch() takes a known number of page faults, each for long
 * stretches. A second thread does the same. Usage: two_costs PAGES
 */
#include "busy.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define ROUNDS 2
#define CHUNK_PAGES 1000
#define USER_TURNS 1000

static long pages;

NOT_INLINED static void compute(void)
{
    BUSY_FOR(0.1);
}

NOT_INLINED static void touch(long count, size_t page)
{
    size_t size = CHUNK_PAGES * page;
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, size, MADV_NOHUGEPAGE);
    for (long i = 0; i < count; i++) {
        if (i % CHUNK_PAGES == 0)
            madvise(memory, size, MADV_DONTNEED);
        ((volatile char *)memory)[i % CHUNK_PAGES * page] = 1;
        /* Without this, someone who may not sample the kernel would seldom get a sample here. */
        for (volatile int turn = 0; turn < USER_TURNS; turn = turn + 1)
            continue;
    }
}

static void *work(void *unused)
{
    for (int round = 0; round < ROUNDS; round++) {
        touch(pages / ROUNDS / 2, (size_t)getpagesize());
        compute();
    }
    return unused;
}

int main(int argc, char **argv)
{
    pages = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    pthread_t other;
    pthread_create(&other, NULL, work, NULL);
    work(NULL);
    return pthread_join(other, NULL);
}
