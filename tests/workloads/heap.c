/* Allocates in known ways. The first argument chooses which. */
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define MB 1000000L
#define APART __attribute__((noinline))

/* So that the compiler keeps each allocation. */
static void *volatile last;

APART static void churn(long blocks, long size)
{
    for (long i = 0; i < blocks; i++)
        free(last = malloc(size));
}

APART static void leak(long blocks, long size)
{
    for (long i = 0; i < blocks; i++)
        last = malloc(size);
}

APART static void hold(long blocks, long size, long microseconds)
{
    static void *volatile held[100000];
    for (long i = 0; i < blocks; i++)
        held[i] = malloc(size);
    usleep(microseconds);
    for (long i = 0; i < blocks; i++)
        free(held[i]);
}

APART static void leak_late(void)
{
    last = malloc(7 * MB);
}

APART static void use_family(void)
{
    void *block = NULL;
    last = calloc(10, 100);
    last = aligned_alloc(64, 2048);
    last = memalign(256, 3000);
    last = posix_memalign(&block, 128, 4000) ? NULL : block;
    last = valloc(5000);
    last = malloc(6000);
    last = realloc(last, 70000);
    free(last = malloc(0)); // NOLINT(clang-analyzer-optin.portability.UnixAPI)
    volatile size_t too_much = -1UL / 2;
    if (realloc(block, too_much))
        abort();
}

APART static char *map(size_t size)
{
    char *volatile start =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return start;
}

APART static void remap(char *start, size_t before, size_t after)
{
    last = mremap(start, before, after, MREMAP_MAYMOVE);
}

static void use_mappings(void)
{
    const size_t mib = 1 << 20;
    munmap(map(10 * mib) + 4 * mib, 3 * mib);
    munmap(map(20 * mib), 20 * mib);
    remap(map(2 * mib), 2 * mib, 5 * mib);
    last = mmap(NULL, 100 * mib, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void *work(void *block)
{
    pthread_setname_np(pthread_self(), "worker");
    free(block);
    churn(20000, 100);
    leak(1000, 1000);
    return NULL;
}

static void use_threads_and_children(char *program)
{
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, work, malloc(MB));
    void *inherited = last = malloc(3 * MB);
    /* Another thread may hold the recorder's lock just now. */
    for (int i = 0; i < 2; i++) {
        if (fork() != 0)
            continue;
        free(inherited);
        leak(10, 1000);
        if (i)
            execl(program, program, "late", NULL);
        _exit(0);
    }
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    while (wait(NULL) > 0)
        continue;
}

int main(int argc, char **argv)
{
    const char *what = argc > 1 ? argv[1] : "";
    if (strcmp(what, "three") == 0) {
        for (int i = 0; i < 100; i++) {
            churn(4000, 10000);
            leak(400, 5000);
        }
        hold(100000, 3000, 0);
    } else if (strcmp(what, "phases") == 0) {
        leak(1, 50 * MB);
        usleep(300000);
        hold(1, 100 * MB, 300000);
        usleep(300000);
        leak_late();
    } else if (strcmp(what, "family") == 0) {
        use_family();
    } else if (strcmp(what, "mappings") == 0) {
        use_mappings();
    } else if (strcmp(what, "threads") == 0) {
        use_threads_and_children(argv[0]);
    } else if (strcmp(what, "late") == 0) {
        leak_late();
    } else if (strcmp(what, "killed") == 0) {
        leak(100, MB);
        raise(SIGKILL);
    } else if (strcmp(what, "on-request") == 0) {
        for (puts("ready"); !fflush(stdout) && getchar() != EOF; puts("done")) {
            churn(100000, 100);
            leak(1, MB);
        }
    }
    return 0;
}
