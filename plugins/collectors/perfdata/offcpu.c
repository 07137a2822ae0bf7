#include "offcpu.h"

#include "events.h"

/* perf gives the waits that it sums up at the end made-up times from here on. */
#define BPF_WAIT_TIME (UINT64_MAX << 32)

void offcpu_amend_sample(const recording *file, const pk_perf_stream *stream,
                         struct perf_event_header *header, pk_perf_sample *sample)
{
    if (file->is_own || !file->events->details.rows[stream->event].is_bpf_wait)
        return;
    header->misc = PERF_RECORD_MISC_USER;
    if (sample->stamp.time >= BPF_WAIT_TIME)
        sample->stamp.time = file->decoder.latest_time;

    /* A newer perf has the waiting thread, the time and the stack in the raw data. */
    pk_cursor raw = pk_cursor_over(sample->raw.rows, sample->raw.count, 0);
    int32_t pid = (int32_t)pk_cursor_u32(&raw);
    int32_t tid = (int32_t)pk_cursor_u32(&raw);
    uint64_t waited = pk_cursor_u64(&raw);
    uint64_t depth = pk_cursor_u64(&raw);
    pk_array chain = {pk_cursor_rows(&raw, depth, sizeof(uint64_t)), depth, sizeof(uint64_t)};
    if (raw.failed)
        return;
    sample->stamp.pid = pid;
    sample->stamp.tid = tid;
    sample->period = waited;
    sample->callchain = chain;
    sample->ip = depth > 1 ? pk_perf_word(chain, 1) : 0; /* after the context marker */
    sample->raw = (pk_array){0};
}
