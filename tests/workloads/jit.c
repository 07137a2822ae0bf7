/*
 * A JIT compiler in miniature. It runs `first` and then `second` at one address, for equal times,
 * and like a real runtime keeps its jitdump in a buffer until it exits. It writes a perf map
 * instead if asked to. Usage: jit dump|map|none SECONDS
 */
#include "busy.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Counts its argument down to zero. */
#if defined(__aarch64__)
static const uint32_t CODE[] = {0xf1000400, 0x54ffffe1, 0xd65f03c0};
#else
static const uint8_t CODE[] = {0x55, 0x48, 0x89, 0xe5, 0x48, 0xff, 0xcf, 0x75, 0xfb, 0x5d, 0xc3};
#endif

static FILE *open_dump(void)
{
    char path[64];
    snprintf(path, sizeof path, "jit-%d.dump", getpid());
    FILE *dump = fopen(path, "w+");
    const uint32_t header[10] = {0x4a695444, 1, sizeof header, 0, 0, (uint32_t)getpid()};
    if (!dump || mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) == MAP_FAILED)
        exit(1);
    fwrite(header, sizeof header, 1, dump);
    return dump;
}

static void log_load(FILE *dump, const void *code, const char *name, uint64_t index)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    uint64_t time = now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
    uint64_t record[] = {0, time, 0, (uintptr_t)code, (uintptr_t)code, sizeof CODE, index};
    record[0] = (sizeof record + strlen(name) + 1 + sizeof CODE) << 32;
    fwrite(record, sizeof record, 1, dump);
    fwrite(name, strlen(name) + 1, 1, dump);
    fwrite(code, sizeof CODE, 1, dump);
}

static void write_map(const void *code, const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    if (!map)
        exit(1);
    fprintf(map, "%p %zx %s\n", code, sizeof CODE, name);
    fclose(map);
}

int main(int argc, char **argv)
{
    char *code =
        mmap(NULL, 1, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (argc != 3 || code == MAP_FAILED)
        return 2;
    printf("%d\n", getpid());
    memcpy(code, CODE, sizeof CODE);
    __builtin___clear_cache(code, code + sizeof CODE);
    FILE *dump = strcmp(argv[1], "dump") == 0 ? open_dump() : NULL;
    const char *const names[] = {"first", "second"};
    for (int i = 0; i < 2; i++) {
        if (dump)
            log_load(dump, code, names[i], i);
        for (double end = thread_seconds() + strtod(argv[2], NULL) / 2; thread_seconds() < end;)
            ((void (*)(long))code)(1000000);
    }
    if (strcmp(argv[1], "map") == 0)
        write_map(code, "mapped");
    return 0;
}
