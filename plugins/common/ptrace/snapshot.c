#include "ptrace/snapshot.h"

#include "sampler/memory.h"
#include "sampler/recipes.h"
#include "sampler/spans.h"

#include <signal.h>

enum {
    BLOCK_SIZE = 1024,
    CACHED_BLOCKS = 8,
    FRAME_POINTER_LIMIT = 2048,
    SIGNAL_STACK_REACH = 1 << 20,
    MOST_HOLES = 16
};

/* After it come the addresses, the pieces of stacks, and what a recipe has captured. */
struct header {
    uint64_t register_mask;
    uint64_t registers[PK_PERF_REGISTERS]; /* packed */
    uint64_t sp;
    uint32_t addresses;
    uint32_t captured; /* bytes */
    uint16_t is_32_bit;
    uint16_t truncation;
};

/* After it come its bytes, and padding up to a whole word. */
struct piece {
    uint64_t address;
    uint64_t size;
};

/* Finding the stacks takes many small reads, which mostly lie close together. */
struct reader {
    const pk_task *task;
    pk_address_space *space;
    bool has_read_space;
    uint32_t blocks_read;
    struct {
        uint64_t address;
        bool is_readable;
        uint8_t bytes[BLOCK_SIZE];
    } blocks[CACHED_BLOCKS];
};

static const uint8_t *block_at(struct reader *reader, uint64_t address)
{
    uint32_t index = 0, cached = PK_MIN(reader->blocks_read, CACHED_BLOCKS);
    while (index < cached && reader->blocks[index].address != address)
        index++;
    if (index == cached) {
        index = reader->blocks_read++ % CACHED_BLOCKS;
        reader->blocks[index].address = address;
        reader->blocks[index].is_readable =
            pk_read_memory(reader->task->tid, address, reader->blocks[index].bytes, BLOCK_SIZE);
    }
    return reader->blocks[index].is_readable ? reader->blocks[index].bytes : NULL;
}

static bool pk_read_target(const pk_thread_facts *thread, __u64 address, void *into, __u32 size)
{
    struct reader *reader = thread->context;
    uint64_t offset = address % BLOCK_SIZE;
    if (offset + size > BLOCK_SIZE)
        return pk_read_memory(reader->task->tid, address, into, size) == size;
    const uint8_t *block = block_at(reader, address - offset);
    return block && memcpy(into, block + offset, size);
}

static const pk_region *region_at(struct reader *reader, uint64_t address, bool is_code)
{
    const pk_region *region = pk_space_find(reader->space, address);
    if (reader->has_read_space || (region && !region->is_guard && (region->is_code || !is_code)))
        return region;
    reader->has_read_space = true;
    pk_space_read(reader->space, reader->task);
    return pk_space_find(reader->space, address);
}

static pk_span pk_target_mapping(const pk_thread_facts *thread, __u64 address, bool *is_guarded)
{
    struct reader *reader = thread->context;
    const pk_region *region = region_at(reader, address, false);
    if (!region)
        return (pk_span){0};
    const pk_region *below = pk_space_find(reader->space, region->start - 1);
    *is_guarded = below && below->is_guard;
    return (pk_span){region->start, region->end};
}

PK_INLINE void pk_repeat(__u32 count, long (*visit)(__u32 index, void *state), void *state)
{
    for (__u32 index = 0; index < count && !visit(index, state); index++)
        continue;
}

/* ---- Copies ---- */

static uint64_t padded(uint64_t size)
{
    return (size + 7) & ~UINT64_C(7);
}

static void copy_span(pk_bytes *snapshot, const pk_task *task, pk_span span)
{
    uint64_t page = (uint64_t)getpagesize();
    for (int holes = 0; span.start < span.end && holes < MOST_HOLES; holes++) {
        struct piece piece = {span.start, span.end - span.start};
        pk_reserve(snapshot, snapshot->count + sizeof piece + padded(piece.size));
        piece.size = pk_read_memory(task->tid, piece.address,
                                    snapshot->rows + snapshot->count + sizeof piece, piece.size);
        if (piece.size)
            memcpy(pk_extend(snapshot, sizeof piece + padded(piece.size)), &piece, sizeof piece);
        span.start = ((span.start + piece.size) | (page - 1)) + 1;
    }
}

static void copy_spans(pk_bytes *snapshot, const pk_thread_facts *thread)
{
    const struct reader *reader = thread->context;
    pk_span spans[PK_SPAN_COUNT] = {0};
    pk_find_spans(thread, spans);
    for (size_t i = 0; i < PK_SPAN_COUNT; i++)
        copy_span(snapshot, reader->task, spans[i]);
}

/* ptrace does not tell of sigaltstack(), but a handler's context names the stack that it is on. */
static pk_span find_signal_stack(const pk_bytes *snapshot, uint64_t sp)
{
    if (snapshot->count == sizeof(struct header))
        return (pk_span){0};
    const struct piece *piece = (const void *)(snapshot->rows + sizeof(struct header));
    uint64_t end = piece->address + PK_MIN(piece->size, SIGNAL_STACK_REACH);
    for (uint64_t context = (PK_MAX(sp, piece->address) + 15) & ~UINT64_C(15);
         context + CONTEXT_SP < end; context += 16) {
        struct {
            uint64_t flags, link;
            stack_t stack;
        } found;
        memcpy(&found, (const uint8_t *)(piece + 1) + (context - piece->address), sizeof found);
        pk_span span = {(uint64_t)found.stack.ss_sp,
                        (uint64_t)found.stack.ss_sp + found.stack.ss_size};
        if (!found.link && found.flags <= UINT8_MAX && span.start && span_holds(span, sp) &&
            span_holds(span, context + CONTEXT_SP) && span.end - context < SIGNAL_FRAME_REACH)
            return span;
    }
    return (pk_span){0};
}

/* ---- Frame pointers ---- */

static void add_address(pk_bytes *snapshot, struct header *header, uint64_t address)
{
    pk_append(snapshot, &address, sizeof address);
    header->addresses++;
}

static void follow_frame_pointers(pk_bytes *snapshot, struct header *header,
                                  const pk_thread_facts *thread)
{
    __u32 word = header->is_32_bit ? sizeof(uint32_t) : sizeof(uint64_t);
    for (uint64_t frame = thread->fp; frame;) {
        uint64_t caller = 0, address = 0;
        if (!pk_read_target(thread, frame, &caller, word) ||
            !pk_read_target(thread, frame + word, &address, word) || !address)
            return;
        if (header->addresses == FRAME_POINTER_LIMIT) {
            header->truncation = PK_TRUNCATED_DEPTH;
            return;
        }
        add_address(snapshot, header, address);
        frame = caller == frame ? 0 : caller;
    }
}

/* ---- Snapshots ---- */

static void take(pk_bytes *snapshot, struct reader *reader, const pk_sampling *sampling,
                 struct header header, const uint64_t *values, uint64_t thread_pointer)
{
    pk_thread_facts thread = {.sp = values[PK_PERF_SP],
                              .limit = sampling->stack_size,
                              .fp = values[PK_PERF_FP],
                              .thread_pointer = thread_pointer,
                              .main_stack_top = reader->space->layout.stack_top,
                              .go_register = values[PK_PERF_GO],
                              .context = reader};
    region_at(reader, values[PK_PERF_PC], true);
    header.sp = thread.sp;
    snapshot->count = 0;
    pk_extend(snapshot, sizeof header);
    if (sampling->stacks == PK_STACKS_DWARF) {
        for (uint32_t number = 0, packed = 0; number < PK_PERF_REGISTERS; number++)
            if (header.register_mask >> number & 1)
                header.registers[packed++] = values[number];
        copy_spans(snapshot, &thread);
        thread.signal_stack = find_signal_stack(snapshot, thread.sp);
        if (thread.signal_stack.end)
            copy_spans(snapshot, &thread);
        uint32_t before = snapshot->count;
        pk_recipes_capture(sampling->recipes, reader->task->pid, reader->task->tid, thread_pointer,
                           snapshot);
        header.captured = snapshot->count - before;
    } else {
        add_address(snapshot, &header, values[PK_PERF_PC]);
        if (sampling->stacks == PK_STACKS_FP && !(header.register_mask >> PK_PERF_FP & 1))
            header.truncation = PK_TRUNCATED_NO_RULE;
        else if (sampling->stacks == PK_STACKS_FP)
            follow_frame_pointers(snapshot, &header, &thread);
        header.register_mask = 0;
    }
    memcpy(snapshot->rows, &header, sizeof header);
}

void pk_snapshot_take(pk_bytes *snapshot, const pk_task *task, pk_address_space *space,
                      const pk_sampling *sampling, const pk_registers *registers)
{
    uint64_t values[PK_PERF_REGISTERS] = {0};
    struct header header = {.register_mask = pk_perf_registers(registers, values),
                            .is_32_bit = registers->is_32_bit};
    take(snapshot, &(struct reader){.task = task, .space = space}, sampling, header, values,
         registers->thread_pointer);
}

bool pk_snapshot_take_asleep(pk_bytes *snapshot, pk_task *task, pk_address_space *space,
                             const pk_sampling *sampling, const pk_task_place *place,
                             const pk_task_times *times)
{
    uint64_t values[PK_PERF_REGISTERS] = {[PK_PERF_SP] = place->sp, [PK_PERF_PC] = place->pc};
    struct header header = {.register_mask = UINT64_C(1) << PK_PERF_SP | UINT64_C(1) << PK_PERF_PC,
                            .is_32_bit = space->is_32_bit};
    take(snapshot, &(struct reader){.task = task, .space = space}, sampling, header, values, 0);
    pk_task_times after;
    return pk_read_times(task, &after) && after.arrivals == times->arrivals;
}

void pk_snapshot_lend(pk_array snapshot, pk_capture *capture, pk_raw_sample_record *sample)
{
    if (!snapshot.count)
        return;
    const struct header *header = snapshot.rows;
    const uint64_t *addresses = (const uint64_t *)(header + 1);
    sample->header.flags |= header->is_32_bit ? PK_SAMPLE_32_BIT : 0;
    sample->truncation = header->truncation;
    sample->user_stack = (pk_array){addresses, header->addresses, sizeof *addresses};
    sample->register_mask = header->register_mask;
    sample->registers = (pk_array){
        header->registers, (uint32_t)__builtin_popcountll(header->register_mask), sizeof(uint64_t)};
    pk_capture_reset(capture);
    const uint8_t *end = (const uint8_t *)snapshot.rows + snapshot.count - header->captured;
    sample->captured = (pk_array){end, header->captured, 1};
    for (const uint8_t *next = (const uint8_t *)(addresses + header->addresses); next < end;) {
        const struct piece *piece = (const struct piece *)next;
        memcpy(pk_capture_add(capture, piece->address, (uint32_t)piece->size), piece + 1,
               piece->size);
        next += sizeof *piece + padded(piece->size);
    }
    pk_capture_lend(capture, header->sp, sample);
}
