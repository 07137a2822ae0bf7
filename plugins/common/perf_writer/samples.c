/* A sample becomes a PERF_RECORD_SAMPLE, after a chunk if it has more than that can hold. */
#include "perf_writer/writer.h"

#define WORD sizeof(uint64_t)
/* The header, the fields of one word, and the counts, sizes and markers around the arrays. */
#define FIXED_SIZE (18 * WORD)
#define FLAGS_NOT_SAVED (PK_SAMPLE_32_BIT | PK_SAMPLE_HAS_CODE_EPOCH)

/* What goes into the record. */
typedef struct contents {
    uint64_t fields; /* sample_type */
    uint64_t data_address;
    pk_array kernel_stack;
    pk_array user_stack;
    pk_array payload;
    pk_array branches;
    pk_array registers;
    pk_array stack_copy;
} contents;

/* As many rows as there is room for. */
static pk_array take_some(pk_array rows, size_t row_size, size_t *room)
{
    rows.count = PK_MIN(rows.count, *room / row_size);
    *room -= rows.count * row_size;
    return rows;
}

static pk_array take_all_or_none(pk_array rows, size_t row_size, size_t *room)
{
    return rows.count * row_size <= *room ? take_some(rows, row_size, room) : (pk_array){0};
}

static contents choose_contents(const struct perf_event_attr *attr, const pk_sample *sample)
{
    const pk_raw_sample_record *raw = sample->raw;
    contents chosen = {.fields = attr->sample_type};
    size_t room = PK_PERF_RECORD_LIMIT - FIXED_SIZE;
    if (chosen.fields & PERF_SAMPLE_ADDR)
        chosen.data_address = raw->data_address;
    if (chosen.fields & PERF_SAMPLE_REGS_USER && raw->register_mask == attr->sample_regs_user)
        chosen.registers = take_all_or_none(raw->registers, WORD, &room);
    /* The kernel pads a payload so that it fills whole words with its u32 size. */
    if (chosen.fields & PERF_SAMPLE_RAW && (raw->payload.count + sizeof(uint32_t)) % WORD == 0)
        chosen.payload = take_all_or_none(raw->payload, 1, &room);
    if (chosen.fields & PERF_SAMPLE_BRANCH_STACK)
        chosen.branches = take_all_or_none(raw->branches, sizeof(struct perf_branch_entry), &room);

    size_t one_address = WORD;
    size_t *for_frames = chosen.fields & PERF_SAMPLE_CALLCHAIN ? &room : &one_address;
    chosen.kernel_stack = take_some(sample->kernel_stack, WORD, for_frames);
    /* perf adds what it unwinds from a copy to the chain, and would show each frame twice. */
    if (chosen.registers.count)
        chosen.stack_copy = take_some(raw->stack_copy, 1, &room);
    else if (!(chosen.fields & PERF_SAMPLE_STACK_USER))
        chosen.user_stack = take_some(sample->user_stack, WORD, for_frames);
    return chosen;
}

static void write_details(writer *out, const pk_sample *sample, const contents *chosen)
{
    const pk_raw_sample_record *raw = sample->raw;
    /* perf's record needs an address, and the 0 that it gets must not become a frame. */
    bool has_address = sample->kernel_stack.count || sample->user_stack.count;
    uint32_t all_flags = sample->header.flags | (has_address ? 0 : PK_SAMPLE_SYMBOLIC_ONLY);
    if (!chosen->registers.count)
        all_flags &= ~(uint32_t)PK_SAMPLE_UNWOUND;
    uint32_t flags = all_flags & ~FLAGS_NOT_SAVED;
    uint32_t implied =
        (flags & PK_SAMPLE_EXACT_IP) | (chosen->data_address ? PK_SAMPLE_HAS_DATA_ADDRESS : 0);
    bool lacks_frames = chosen->kernel_stack.count < sample->kernel_stack.count ||
                        chosen->user_stack.count < sample->user_stack.count;
    bool lacks_branches = chosen->branches.count < raw->branches.count;
    bool lacks_payload = chosen->payload.count < raw->payload.count;
    if (!lacks_frames && !lacks_branches && !lacks_payload && flags == implied &&
        sample->truncation == PK_STACK_WHOLE && sample->samples == 1 &&
        sample->code_epoch == out->code_epoch)
        return;

    pk_raw_sample_record details = {
        .header = PK_RECORD_HEADER(pk_raw_sample_record, PK_RECORD_RAW_SAMPLE),
        .truncation = sample->truncation,
        .samples = sample->samples,
        .kernel_stack = lacks_frames ? sample->kernel_stack : (pk_array){0},
        .user_stack = lacks_frames ? sample->user_stack : (pk_array){0},
        .branches = lacks_branches ? raw->branches : (pk_array){0},
        .payload = lacks_payload ? raw->payload : (pk_array){0},
        .data_address = raw->data_address,
        .code_epoch = sample->code_epoch,
    };
    details.header.flags = all_flags & ~PK_SAMPLE_HAS_CODE_EPOCH;
    write_chunk(out, &details.header);
    out->code_epoch = sample->code_epoch;
}

static uint32_t count_kept_frames(const writer *out, const pk_context_chunk *chunk)
{
    uint32_t kept = 0, count = chunk->symbolic_stack.count;
    for (; kept < PK_MIN(count, out->last_frames.count) && kept < PK_STACK_DEPTH_LIMIT; kept++) {
        pk_frame_use before = out->last_frames.rows[out->last_frames.count - 1 - kept];
        before.native_callees += chunk->native_depth - out->last_native_depth;
        if (memcmp(&before, pk_array_row(chunk->symbolic_stack, count - 1 - kept), sizeof before) !=
            0)
            break;
    }
    return kept;
}

static void write_frames_and_labels(writer *out, const pk_sample *sample)
{
    if (!sample->symbolic_stack.count && !sample->labels.count)
        return;
    PK_AUTO_VECTOR PK_VECTOR(pk_frame_use) uses = {0};
    PK_EACH_ROW (pk_frame_use, use, sample->symbolic_stack)
        pk_push(&uses, *use)->frame = pk_table_intern(&out->frames, &use->frame, NULL);
    pk_context_chunk chunk = {
        PK_RECORD_HEADER(pk_context_chunk, PK_CHUNK_CONTEXT), PK_ARRAY_OF(&uses), sample->labels,
        .native_depth = sample->kernel_stack.count + sample->user_stack.count};
    chunk.kept = count_kept_frames(out, &chunk);
    chunk.symbolic_stack.count -= chunk.kept;
    write_chunk(out, &chunk.header);
    out->last_frames.count = 0;
    pk_append(&out->last_frames, uses.rows, uses.count);
    out->last_native_depth = chunk.native_depth;
}

pk_raw_sample_record native_record_of(const pk_sample *sample)
{
    pk_raw_sample_record raw = {sample->header,
                                sample->event,
                                sample->truncation,
                                sample->weight,
                                sample->samples,
                                sample->kernel_stack,
                                .user_stack = sample->user_stack};
    raw.header.size = sizeof raw;
    raw.header.kind = PK_RECORD_RAW_SAMPLE;
    return raw;
}

static void write_derived_sample(writer *out, const pk_sample *sample)
{
    pk_raw_sample_record raw = native_record_of(sample);
    raw.header.kind = PK_CHUNK_DERIVED_SAMPLE;
    write_chunk(out, &raw.header);
}

static void put_context(pk_bytes *bytes, uint64_t context, pk_array stack)
{
    if (stack.count)
        put_u64(bytes, context);
    pk_append(bytes, stack.rows, stack.count * WORD);
}

static void put_callchain(pk_bytes *bytes, const contents *chosen)
{
    uint32_t markers = (chosen->kernel_stack.count > 0) + (chosen->user_stack.count > 0);
    put_u64(bytes, markers + chosen->kernel_stack.count + chosen->user_stack.count);
    put_context(bytes, PERF_CONTEXT_KERNEL, chosen->kernel_stack);
    put_context(bytes, PERF_CONTEXT_USER, chosen->user_stack);
}

static void put_payload(pk_bytes *bytes, pk_array payload)
{
    put_u32(bytes, payload.count ? payload.count : sizeof(uint32_t));
    pk_append(bytes, payload.rows, payload.count);
    if (payload.count == 0)
        put_u32(bytes, 0);
}

static void put_branches(pk_bytes *bytes, pk_array branches)
{
    put_u64(bytes, branches.count);
    PK_EACH_ROW (pk_taken_branch, branch, branches) {
        bool mispredicted = branch->flags & PK_BRANCH_MISPREDICTED;
        struct perf_branch_entry entry = {.from = branch->from,
                                          .to = branch->to,
                                          .mispred = mispredicted,
                                          .predicted = !mispredicted,
                                          .cycles = PK_MIN(branch->cycles, UINT16_MAX)};
        pk_append(bytes, &entry, sizeof entry);
    }
}

static void put_stack_copy(pk_bytes *bytes, const contents *chosen, uint32_t flags)
{
    uint64_t abi = flags & PK_SAMPLE_32_BIT ? PERF_SAMPLE_REGS_ABI_32 : PERF_SAMPLE_REGS_ABI_64;
    put_u64(bytes, chosen->registers.count ? abi : PERF_SAMPLE_REGS_ABI_NONE);
    pk_append(bytes, chosen->registers.rows, chosen->registers.count * WORD);

    uint32_t filled = chosen->stack_copy.count;
    put_u64(bytes, filled + -filled % WORD);
    if (filled == 0)
        return;
    size_t start = bytes->count;
    pk_append(bytes, chosen->stack_copy.rows, filled);
    put_padding(bytes, start);
    put_u64(bytes, filled);
}

void write_sample(writer *out, const pk_sample *sample)
{
    write_frames_and_labels(out, sample);
    if (pk_table_find(&out->derived_events, &sample->event)) {
        write_derived_sample(out, sample);
        return;
    }
    const stream *event = stream_of(out, sample->event);
    contents chosen = choose_contents(&event->attr, sample);
    write_details(out, sample, &chosen);

    const pk_record *header = &sample->header;
    bool in_kernel = sample->kernel_stack.count > 0;
    pk_array top = in_kernel ? sample->kernel_stack : sample->user_stack;
    pk_bytes *bytes = &out->file.records;
    size_t start =
        begin_record(bytes, PERF_RECORD_SAMPLE,
                     (in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER) |
                         (header->flags & PK_SAMPLE_EXACT_IP ? PERF_RECORD_MISC_EXACT_IP : 0));
    put_u64(bytes, event->id);
    put_u64(bytes, top.count ? pk_perf_word(top, 0) : 0);
    put_u32(bytes, header->pid);
    put_u32(bytes, header->tid);
    put_u64(bytes, header->time);
    if (chosen.fields & PERF_SAMPLE_ADDR)
        put_u64(bytes, chosen.data_address);
    put_u64(bytes, (uint32_t)header->cpu);
    put_u64(bytes, sample->weight);
    if (chosen.fields & PERF_SAMPLE_CALLCHAIN)
        put_callchain(bytes, &chosen);
    if (chosen.fields & PERF_SAMPLE_RAW)
        put_payload(bytes, chosen.payload);
    if (chosen.fields & PERF_SAMPLE_BRANCH_STACK)
        put_branches(bytes, chosen.branches);
    if (chosen.fields & PERF_SAMPLE_STACK_USER)
        put_stack_copy(bytes, &chosen, header->flags);
    end_record(bytes, start);
    out->samples += sample->samples;
}
