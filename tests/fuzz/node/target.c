/* V8's log of code, and the frame of each place that it names. */
#include "frames.h"
#include "log.h"
#include "rig.h"

#include <fcntl.h>

static void mark_code(const pk_process *process, uint64_t start, uint64_t end, uint32_t flags)
{
    (void)process, (void)flags;
    if (start >= end)
        abort();
}

static uint32_t number_frame(const pk_process *process, uint32_t flags, pk_array symbols)
{
    (void)process;
    PK_EACH_ROW (pk_symbol, symbol, symbols)
        flags += strlen(symbol->name) + strlen(symbol->file ?: "");
    return flags;
}

static void add_frame(const pk_runtime_walk *walk, uint32_t frame, uint32_t tie, uint64_t place)
{
    (void)frame, (void)tie;
    if (place >= walk->addresses.count)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    pk_process process = {.mark_code = mark_code, .frame = number_frame};
    code_map map = {0};
    v8_log *log = log_create(open(rig_file(data, size), O_RDONLY | O_CLOEXEC), 1, 0);
    log->isolate = (isolate){.process = &process, .code = &map};
    log_advance(log, 1000);
    log_advance(log, UINT64_MAX);
    log_destroy(log);

    PK_AUTO_VECTOR pk_numbers addresses = {0};
    uint64_t end = 0;
    PK_EACH (range, &map.ranges) {
        if (range->start < end)
            abort();
        end = range->end;
        pk_push(&addresses, range->start + 1);
        PK_EACH (part, &range->code->stretches)
            pk_push(&addresses, range->start + part->start + 1);
    }
    add_frames(&process, &map,
               &(pk_runtime_walk){.sample = &(pk_raw_sample_record){0},
                                  .addresses = PK_ARRAY_OF(&addresses),
                                  .add = add_frame},
               &addresses);
    code_map_clear(&map);
    return 0;
}
