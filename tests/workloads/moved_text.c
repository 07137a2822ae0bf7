/*
 * Replaces its own code with an anonymous copy, as programs do to get huge pages, says so, and then
 * runs main -> mid -> hot. Build it with -fno-toplevel-reorder, so that hot comes first.
 * Usage: moved_text SECONDS [patched]
 */
#include "busy.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define OWN_PAGE __attribute__((aligned(4096)))

extern char etext[];
static volatile unsigned sink;

OWN_PAGE NOT_INLINED static void hot(void)
{
    for (int turn = 0; turn < 1000000; turn++)
        sink = sink * 3 + 1;
}

OWN_PAGE NOT_INLINED static void mid(double seconds)
{
    for (double end = thread_seconds() + seconds; thread_seconds() < end;)
        hot();
}

int main(int argc, char **argv)
{
    uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
    char *text = (char *)((uintptr_t)hot & -page);
    size_t size = ((uintptr_t)(etext - text) + page - 1) & -page;
    char *copy = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(copy, text, size);
    if (argc > 2) /* in the padding after hot, so that its page is no longer the file's */
        copy[(char *)hot - text + 2048] ^= 1;
    __builtin___clear_cache(copy, copy + size);
    if (mprotect(copy, size, PROT_READ | PROT_WRITE | PROT_EXEC) != 0 ||
        mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, text) != text ||
        mprotect(text, size, PROT_READ | PROT_EXEC) != 0)
        return 1;
    puts("moved");
    fflush(stdout);
    mid(strtod(argv[1], NULL));
    return 0;
}
