#include "entries.h"

#include "ptrace/registers.h"

/* No address has this bit, so blocks and regions cannot be confused. */
#define REGION_BIT (UINT64_C(1) << 63)

static int32_t tid_of(const process *owner, const entry *read)
{
    return owner->has_other_ids || read->tid <= 0 ? owner->pid : read->tid;
}

static void name_thread(heap_run *run, process *owner, const entry *read, int32_t tid)
{
    char *known = pk_table_put(&owner->threads, &tid, NULL)->comm;
    if (run->tracing->has_sampler || owner->has_other_ids ||
        strncmp(known, read->comm, sizeof read->comm - 1) == 0)
        return;
    memcpy(known, read->comm, sizeof read->comm - 1);
    pk_thread_name_record named = {
        {sizeof named, PK_RECORD_THREAD_NAME, read->time, owner->pid, tid, .cpu = -1},
        memcpy(pk_batch_allocate(&run->batch, sizeof read->comm), known, sizeof read->comm)};
    pk_batch_add(&run->batch, &named.header);
}

/* The leaf is the call instruction, so that it has the line and the inlined functions of that. */
static void add_stack(heap_run *run, const entry *read, const uint8_t *bytes,
                      pk_raw_sample_record *sample)
{
    uint64_t *registers = pk_batch_allocate(&run->batch, 3 * sizeof *registers);
    registers[0] = read->fp;
    registers[1] = read->sp;
    registers[2] = read->return_address - PK_CALL_ALIGNMENT;
    sample->user_stack = (pk_array){&registers[2], 1, sizeof *registers};
    if (!run->tracing->stack_limit)
        return;
    sample->register_mask =
        UINT64_C(1) << PK_PERF_FP | UINT64_C(1) << PK_PERF_SP | UINT64_C(1) << PK_PERF_PC;
    sample->registers = (pk_array){registers, 3, sizeof *registers};
    sample->stack_copy = (pk_array){bytes, read->stack_size, 1};
    sample->captured = pk_captured_or_nothing(bytes + read->stack_size,
                                              read->size - sizeof *read - read->stack_size);
}

static void add_allocation(heap_run *run, process *owner, const entry *read, const uint8_t *bytes,
                           uint64_t block)
{
    int32_t tid = tid_of(owner, read);
    name_thread(run, owner, read, tid);
    process_tell(run, owner, read->time,
                 (pk_heap_change){block, read->bytes, .kind = PK_HEAP_ALLOCATED});
    pk_raw_sample_record sample = {
        {sizeof sample, PK_RECORD_RAW_SAMPLE, read->time, owner->pid, tid, .cpu = -1},
        .event = run->event,
        .weight = read->weight};
    add_stack(run, read, bytes, &sample);
    pk_batch_add(&run->batch, &sample.header);
    run->allocations++;
}

/* Returns whether any of it was recorded. */
static bool unmap(heap_run *run, process *owner, uint64_t time, uint64_t start, uint64_t size)
{
    PK_AUTO_VECTOR regions removed = {0};
    regions_remove(&owner->regions, start, start + size, &removed);
    PK_EACH (part, &removed)
        process_tell(run, owner, time,
                     (pk_heap_change){part->block, part->end - part->start, .kind = PK_HEAP_FREED});
    return removed.count;
}

static void take_mapping(heap_run *run, process *owner, const entry *read, const uint8_t *bytes)
{
    bool is_memory = read->kind == ENTRY_MAPPED ||
                     unmap(run, owner, read->time, read->old_address, read->old_bytes);
    unmap(run, owner, read->time, read->address, read->bytes);
    if (!is_memory || !run->is_observing)
        return;
    uint64_t block = REGION_BIT | ++run->last_block;
    regions_add(&owner->regions, (region){read->address, read->address + read->bytes, block});
    add_allocation(run, owner, read, bytes, block);
}

static pk_error *take(heap_run *run, process *owner, const entry *read, const uint8_t *bytes)
{
    if (read->kind == ENTRY_NEW_CODE)
        return process_describe(run, owner, tid_of(owner, read), read->time);
    if (read->kind == ENTRY_FREED)
        process_tell(run, owner, read->time,
                     (pk_heap_change){read->address, .kind = PK_HEAP_FREED});
    else if (read->kind != ENTRY_ALLOCATED)
        take_mapping(run, owner, read, bytes);
    else if (run->is_observing)
        add_allocation(run, owner, read, bytes, read->address);
    return NULL;
}

static bool is_sound(const entry *read, uint32_t left)
{
    if (read->size > left || read->size > LARGEST_ENTRY || read->size % 8 || !read->kind ||
        read->kind > ENTRY_NEW_CODE)
        return false;
    return read->kind == ENTRY_FREED ? read->size == SHORT_ENTRY_SIZE
                                     : read->size >= sizeof *read + read->stack_size;
}

/* The batch points into the ring, so its room is only given back once that has been emitted. */
static pk_error *give_back(heap_run *run, process *owner)
{
    pk_error *error = pk_batch_emit(&run->batch, run->host);
    owner->ring->tail = owner->tail;
    run->door->bell->heartbeat++;
    if (atomic_exchange(&owner->ring->is_waiting, false))
        futex_wake(&owner->ring->tail);
    return error;
}

pk_error *entries_read(heap_run *run, process *owner)
{
    uint32_t head = owner->ring->head;
    if (head == owner->tail)
        return NULL;
    pk_error *error = NULL;
    while (!error && owner->tail != head) {
        const uint8_t *bytes = owner->ring->bytes + owner->tail % RING_SIZE;
        entry read;
        memcpy(&read, bytes, sizeof read);
        if (head - owner->tail > RING_SIZE || !is_sound(&read, head - owner->tail)) {
            owner->ring->has_given_up = true;
            owner->tail = head & ~7U;
            break;
        }
        error = take(run, owner, &read, bytes + sizeof read);
        owner->tail += read.size;
        if (!error && pk_batch_is_full(&run->batch))
            error = give_back(run, owner);
    }
    return error ?: give_back(run, owner);
}
