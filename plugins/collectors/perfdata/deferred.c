#include "deferred.h"

#include "base/text.h"

/* A stack is kept for samples that come after it until this much more has been seen. */
#define SWEEP_BYTES (UINT64_C(16) << 20)
#define WAITING_LIMIT (UINT64_C(64) << 20)

#define ARRAYS_OF(sample)                                                                       \
    {                                                                                           \
        &(sample)->kernel_stack, &(sample)->user_stack, &(sample)->branches, &(sample)->payload \
    }

void deferred_observe(deferred_stacks *stacks, const pk_perf_sample *sample)
{
    pk_array chain = sample->callchain;
    bool defers = chain.count >= 2 && sample->registers.count == 0 &&
                  pk_perf_word(chain, chain.count - 2) == PK_PERF_CONTEXT_USER_DEFERRED;
    stacks->cookie = defers ? pk_perf_word(chain, chain.count - 1) : 0;
}

static void complete(recording *file, const deferral *from, pk_raw_sample_record *sample)
{
    uint32_t depth = from->stack.count;
    if (depth == 0) {
        sample->truncation = PK_TRUNCATED_OTHER_STACK;
        file->deferred->unanswered++;
        return;
    }
    size_t size = depth * sizeof(uint64_t);
    uint64_t *stack = memcpy(pk_batch_allocate(&file->decoder.batch, size), from->stack.rows, size);
    if (sample->user_stack.count) /* it was taken in user space, and has the exact address */
        stack[0] = pk_perf_word(sample->user_stack, 0);
    sample->user_stack = (pk_array){stack, depth, sizeof *stack};
    if (depth == PERF_MAX_STACK_DEPTH)
        sample->truncation = PK_TRUNCATED_DEPTH;
}

static void hold(deferred_stacks *stacks, deferral *in, const pk_raw_sample_record *sample)
{
    size_t before = in->waiting.count;
    pk_append(&in->waiting, sample, sizeof *sample);
    const pk_array *arrays[] = ARRAYS_OF(sample);
    for (size_t i = 0; i < PK_COUNT_OF(arrays); i++)
        pk_append(&in->waiting, arrays[i]->rows, (size_t)arrays[i]->count * arrays[i]->stride);
    stacks->waiting_bytes += in->waiting.count - before;
    stacks->recent_bytes += in->waiting.count - before;
}

static void release(recording *file, deferral *from)
{
    pk_cursor held = pk_cursor_over(from->waiting.rows, from->waiting.count, 0);
    while (pk_cursor_left(&held)) {
        pk_raw_sample_record sample;
        pk_cursor_copy(&held, &sample, sizeof sample);
        pk_array *arrays[] = ARRAYS_OF(&sample);
        for (size_t i = 0; i < PK_COUNT_OF(arrays); i++) {
            size_t size = (size_t)arrays[i]->count * arrays[i]->stride;
            arrays[i]->rows = memcpy(pk_batch_allocate(&file->decoder.batch, size),
                                     pk_cursor_bytes(&held, size), size);
        }
        complete(file, from, &sample);
        recording_add(file, &sample.header);
    }
    file->deferred->waiting_bytes -= from->waiting.count;
    pk_vector_clear(&from->waiting);
}

/* Forgets old stacks, and gives up on the oldest samples if too many wait. */
static void sweep(recording *file)
{
    deferred_stacks *stacks = file->deferred;
    deferral_table kept = {0};
    uint64_t unanswered = stacks->unanswered;
    for (uint32_t i = 0; i < stacks->all.count; i++) {
        deferral *row = &stacks->all.rows[i];
        if (stacks->waiting_bytes > WAITING_LIMIT)
            release(file, row);
        if (row->waiting.count || (row->has_stack && i >= stacks->first_recent))
            *pk_table_put(&kept, &row->key, NULL) = *row;
        else
            pk_vector_clear(&row->stack);
    }
    stacks->given_up += stacks->unanswered - unanswered;
    stacks->unanswered = unanswered;
    pk_table_clear(&stacks->all);
    stacks->all = kept;
    stacks->first_recent = kept.count;
    stacks->first_waiting = 0;
    stacks->recent_bytes = 0;
}

static deferral *deferral_of(deferred_stacks *stacks, deferral_key key)
{
    uint32_t known = stacks->all.count;
    deferral *row = pk_table_put(&stacks->all, &key, NULL);
    if (stacks->all.count > known) {
        row->not_before = stacks->advanced_to;
        stacks->recent_bytes += sizeof *row;
    }
    return row;
}

/* A dump shows these samples here, as the file has them, and not again once they are joined. */
static void show_as_recorded(pk_batch *batch, uint32_t first)
{
    uint32_t count = batch->records.count - first;
    pk_fill(&batch->records, first + 2 * count);
    for (uint32_t i = first; i < first + count; i++) {
        pk_record *recorded = batch->records.rows[i];
        pk_record *joined = pk_batch_allocate(batch, recorded->size);
        batch->records.rows[i + count] = memcpy(joined, recorded, recorded->size);
        joined->origin = (pk_array){0};
        joined->origin_format = PK_PERF_JOINED_FORMAT;

        pk_record *shown = batch->records.rows[i] = pk_batch_allocate(batch, sizeof *shown);
        *shown = (pk_record)PK_RECORD_HEADER(pk_record, PK_RECORD_OPAQUE);
        shown->origin = (pk_array){recorded, recorded->size, 1};
        shown->origin_format = PK_PERF_UNJOINED_FORMAT;
    }
}

void deferred_take_samples(recording *file, uint32_t first)
{
    deferred_stacks *stacks = file->deferred;
    pk_batch *batch = &file->decoder.batch;
    if (recording_is_dumped(file)) {
        uint32_t end = batch->records.count;
        show_as_recorded(batch, first);
        first = end;
    }
    deferral *row =
        deferral_of(stacks, (deferral_key){stacks->cookie, batch->records.rows[first]->tid});
    for (uint32_t i = first; i < batch->records.count; i++) {
        pk_raw_sample_record *sample = (pk_raw_sample_record *)batch->records.rows[i];
        if (row->has_stack)
            complete(file, row, sample);
        else
            hold(stacks, row, sample);
    }
    if (!row->has_stack)
        batch->records.count = first;
    if (stacks->recent_bytes > SWEEP_BYTES)
        sweep(file);
}

pk_error *deferred_take_stack(recording *file, pk_cursor record)
{
    const pk_perf_stream *stream = pk_perf_stream_of(&file->decoder, record);
    pk_perf_read_header(&record);
    uint64_t cookie = pk_cursor_u64(&record);
    uint64_t depth = pk_cursor_u64(&record);
    const void *addresses = pk_cursor_rows(&record, depth, sizeof(uint64_t));
    if (record.failed || !stream)
        return pk_cursor_check(&record, "a deferred stack");

    pk_perf_stamp stamp;
    pk_perf_read_trailer(record, &stream->attr, &stamp);
    deferral *row = deferral_of(file->deferred, (deferral_key){cookie, stamp.tid});
    if (row->has_stack) /* each event has a record of the same stack */
        return NULL;
    row->has_stack = true;
    pk_append(&row->stack, addresses, depth);
    /* A thread's first frame has a return address of 0. */
    while (row->stack.count > 1 && row->stack.rows[row->stack.count - 1] == 0)
        row->stack.count--;
    release(file, row);
    file->deferred->recent_bytes += depth * sizeof(uint64_t);
    if (file->deferred->recent_bytes > SWEEP_BYTES)
        sweep(file);
    return NULL;
}

uint64_t deferred_limit_advance(deferred_stacks *stacks, uint64_t time)
{
    stacks->advanced_to = time;
    for (; stacks->first_waiting < stacks->all.count; stacks->first_waiting++) {
        const deferral *row = &stacks->all.rows[stacks->first_waiting];
        if (row->waiting.count)
            return row->not_before;
    }
    return time;
}

void deferred_finish(recording *file)
{
    PK_EACH (row, &file->deferred->all)
        release(file, row);
    if (file->deferred->unanswered)
        pk_log(file->host, PK_LOG_WARNING,
               "%s: %s sample(s) lack the user stack that the kernel had deferred, because their "
               "threads had not left the kernel by the end, or records were lost",
               file->path, pk_grouped(file->deferred->unanswered).text);
    if (file->deferred->given_up)
        pk_log(file->host, PK_LOG_WARNING,
               "%s: %s sample(s) lack the user stack that the kernel had deferred, because more "
               "than the limit of %s were waiting for theirs; record at a lower rate",
               file->path, pk_grouped(file->deferred->given_up).text,
               pk_byte_size(WAITING_LIMIT).text);
}

void deferred_clear(deferred_stacks *stacks)
{
    PK_EACH (row, &stacks->all) {
        pk_vector_clear(&row->stack);
        pk_vector_clear(&row->waiting);
    }
    pk_table_clear(&stacks->all);
}
