/*
 * All that cachesim reads: Valgrind's log, then a NUL, then a dump. The log is followed, and the
 * dumps that it announces become records. An @ in the log stands for the simulation's folder.
 */
#include "rig.h"

#include "base/text.h"
#include "results.h"

enum {
    LOG_LIMIT = 32 << 10, /* it has to fit in the FIFO */
    DUMPS = 3
};

static uint64_t weights;

static void ignore_message(const pk_host *host, uint32_t level, const char *message)
{
    (void)host, (void)level, (void)message;
}

static void ignore_progress(const pk_host *host, const char *doing, uint64_t done, uint64_t total)
{
    (void)host, (void)doing, (void)done, (void)total;
}

/* An event's samples come before its count, and have to add up to it. */
static pk_error *emit(const pk_host *host, pk_array batch)
{
    (void)host;
    const pk_record *record = pk_batch_record(batch, 0);
    if (record->kind == PK_RECORD_RAW_SAMPLE)
        weights += ((const pk_raw_sample_record *)record)->weight;
    if (record->kind == PK_RECORD_COUNT) {
        if (weights && weights != ((const pk_count_record *)record)->value)
            abort();
        weights = 0;
    }
    return NULL;
}

static void write_dumps(const simulation *run, const uint8_t *data, size_t size)
{
    for (int number = 1; number <= DUMPS; number++) {
        PK_AUTO_FREE char *path = pk_format("%s/new.%d", run->folder, number);
        PK_AUTO_FCLOSE FILE *dump = fopen(path, "w");
        if (!dump || fwrite(data, 1, size, dump) != size)
            abort();
    }
}

static void write_log(const simulation *run, const uint8_t *data, size_t size)
{
    PK_AUTO_VECTOR pk_scratch log = {0};
    for (size_t i = 0; i < size && log.count < LOG_LIMIT; i++) {
        if (data[i] == '@')
            pk_text_append(&log, "%s", run->folder);
        else
            pk_push(&log, (char)data[i]);
    }
    if (log.count && write(run->log, log.rows, log.count) != log.count)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const pk_host host = {.size = sizeof host,
                                 .wants = PK_WANTS_BRANCHES,
                                 .log = ignore_message,
                                 .progress = ignore_progress,
                                 .emit = emit};
    size_t log_size = strnlen((const char *)data, size);
    size_t dump_start = PK_MIN(log_size + 1, size);
    simulation *run;
    if (simulation_create(&host, false, &run))
        abort();
    write_dumps(run, data + dump_start, size - dump_start);
    write_log(run, data, log_size);
    pk_error *error = simulation_follow(run);
    pk_error_destroy(error ? error : results_emit(run, PK_DATA_CACHES, (simulated_time){1, 1}));
    simulation_destroy(run);
    return 0;
}
