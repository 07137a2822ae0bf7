/*
 * A live collector for tests. It emits the samples of an hour at 999 Hz as fast as it can, each
 * with a stack that no other has, and prints the memory in use after each tenth of them.
 */
#include <profkit/plugin.h>
#include <time.h>

enum {
    SAMPLES = 3600 * 999,
    SAMPLES_AT_ONCE = 999,
    DEPTH = 12,
    CODE = 0x400000
};

static uint64_t emitted;

static pk_error *open_collector(void *self, const pk_target *target)
{
    (void)target;
    pk_event_record event = {PK_RECORD_HEADER(pk_event_record, PK_RECORD_EVENT), .name = "ticks"};
    pk_mapping_record code = {PK_RECORD_HEADER(pk_mapping_record, PK_RECORD_MAPPING),
                              .identity.path = "/bin/endless", .start = CODE, .length = 1 << 20};
    code.header.pid = code.header.tid = 7;
    pk_error *error = pk_emit(self, &event.header);
    return error ? error : pk_emit(self, &code.header);
}

static void print_memory(void)
{
    FILE *file = fopen("/proc/self/status", "re");
    for (char line[256]; file && fgets(line, sizeof line, file);)
        if (strncmp(line, "VmRSS:", strlen("VmRSS:")) == 0)
            fputs(line, stdout);
    if (file)
        fclose(file);
}

static pk_error *emit_some(const pk_host *host)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    uint64_t stack[DEPTH];
    pk_raw_sample_record sample = {PK_RECORD_HEADER(pk_raw_sample_record, PK_RECORD_RAW_SAMPLE),
                                   .weight = 1, .user_stack = {stack, DEPTH, sizeof *stack}};
    sample.header.pid = sample.header.tid = 7;
    sample.header.time = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
    pk_error *error = NULL;
    for (int i = 0; i < SAMPLES_AT_ONCE && !error; i++) {
        for (int depth = 0; depth < DEPTH; depth++)
            stack[depth] = CODE + 16 * (1 + (emitted >> 2 * depth & 3) + 4 * (uint64_t)depth);
        error = pk_emit(host, &sample.header);
        if (++emitted % (SAMPLES / 10) == 0)
            print_memory();
    }
    return error ? error : host->advance(host, sample.header.time);
}

static pk_error *read_collector(void *self, uint32_t *finished)
{
    pk_error *error = NULL;
    while (emitted < SAMPLES && !error)
        error = emit_some(self);
    *finished = 1;
    return error;
}

static const pk_collector COLLECTOR = {.size = sizeof(pk_collector),
                                       .flags = PK_COLLECTOR_LIVE,
                                       .open = open_collector,
                                       .read = read_collector};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_COLLECTOR,
    .name = "endless",
    .summary = "An hour's samples",
    .collector = &COLLECTOR,
};
