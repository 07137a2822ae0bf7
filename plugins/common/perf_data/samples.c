/* PERF_RECORD_SAMPLE becomes raw samples. */
#include "perf_data/decoding.h"

/* The most that any CPU's branch recorder holds in call-stack mode. */
#define BRANCH_CALL_STACK_DEPTH 32

/* The frames of a sample: `kernel` of them from `addresses` on, then `user`. */
typedef struct frames {
    uint64_t *addresses; /* with a free word before it, for the sampled address */
    uint32_t kernel;
    uint32_t user;
    bool joined;
} frames;

static bool is_marker(uint64_t word)
{
    return word >= (uint64_t)PERF_CONTEXT_MAX;
}

/*
 * A guest's addresses would get names from the host's mappings. So each goes to the side where no
 * mapping can hold it.
 */
static bool is_on_kernel_side(struct perf_event_header header)
{
    uint32_t mode = header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
    return mode == PERF_RECORD_MISC_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER;
}

/* Copies addresses up to the next marker, and returns their number. */
static uint32_t copy_run(pk_array chain, uint32_t from, uint64_t *addresses)
{
    uint32_t at = from;
    for (uint64_t word; at < chain.count && !is_marker(word = pk_perf_word(chain, at)); at++)
        addresses[at - from] = word;
    return at - from;
}

static void split_callchain(pk_array chain, bool starts_in_kernel, frames *stack)
{
    uint64_t context = starts_in_kernel ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER;
    for (uint32_t at = 0; at < chain.count;) {
        if (is_marker(pk_perf_word(chain, at))) {
            context = pk_perf_word(chain, at++);
            continue;
        }
        uint32_t run = copy_run(chain, at, stack->addresses + stack->kernel + stack->user);
        at += run;
        if (context == PERF_CONTEXT_USER) {
            /* hiperf marks where it joined a stack to an earlier one with a second context. */
            stack->joined |= stack->user > 0;
            stack->user += run;
        } else if (context == PERF_CONTEXT_KERNEL && stack->user == 0) {
            stack->kernel += run;
        }
    }
    /* A thread's first frame has a return address of 0. */
    while (stack->user > 1 && stack->addresses[stack->kernel + stack->user - 1] == 0)
        stack->user--;
}

/* The chain of a precise event starts where the interrupt came, a little after the sampled ip. */
static void start_at_ip(frames *stack, uint64_t ip, bool in_kernel, bool precise)
{
    if (!in_kernel) {
        stack->addresses += stack->kernel;
        stack->kernel = 0;
    }
    uint32_t *count = in_kernel ? &stack->kernel : &stack->user;
    if (*count == 0 || (stack->addresses[0] != ip && !precise)) {
        stack->addresses--;
        ++*count;
    }
    stack->addresses[0] = ip;
}

static struct perf_branch_entry branch_at(pk_array branches, uint32_t index)
{
    struct perf_branch_entry entry;
    memcpy(&entry, pk_array_row(branches, index), sizeof entry);
    return entry;
}

/* In call-stack mode the branches are the calls that have not returned yet. */
static void take_callers_from_branches(frames *stack, pk_array branches)
{
    uint64_t *user = stack->addresses + stack->kernel;
    if (stack->user == 0)
        user[0] = branch_at(branches, 0).to;
    for (uint32_t i = 0; i < branches.count; i++)
        user[1 + i] = branch_at(branches, i).from + 1;
    stack->user = 1 + branches.count;
}

/*
 * A writer that unwinds a copy itself drops the registers, and gives each caller as an address
 * within its call. For a Java frame that can be the first of its method.
 */
static void restore_return_addresses(frames *stack)
{
    for (uint32_t i = 1; i < stack->user; i++)
        stack->addresses[stack->kernel + i]++;
}

static bool hit_depth_limit(const struct perf_event_attr *attr, const frames *stack)
{
    /* With stack copies, the user stack comes from an unwinder, which has limits of its own. */
    if (attr->sample_type & PERF_SAMPLE_STACK_USER && stack->user > 0)
        return false;
    uint32_t limit = attr->sample_max_stack ? attr->sample_max_stack : PERF_MAX_STACK_DEPTH;
    return stack->kernel + stack->user == limit;
}

static pk_array copy_words(pk_batch *batch, pk_array words)
{
    size_t size = words.count * sizeof(uint64_t);
    words.rows = memcpy(pk_batch_allocate(batch, size), words.rows, size);
    return words;
}

static void set_stacks(pk_perf_decoding *record, const pk_perf_sample *fields,
                       pk_raw_sample_record *sample)
{
    const struct perf_event_attr *attr = &record->stream->attr;
    pk_batch *batch = &record->decoder->batch;
    bool in_kernel = is_on_kernel_side(record->header);
    uint32_t calls =
        attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK ? fields->branches.count : 0;
    size_t room = (size_t)fields->callchain.count + calls + 2;
    frames stack = {.addresses = (uint64_t *)pk_batch_allocate(batch, room * sizeof(uint64_t)) + 1};

    split_callchain(fields->callchain, in_kernel, &stack);
    bool too_deep = calls ? calls >= BRANCH_CALL_STACK_DEPTH : hit_depth_limit(attr, &stack);
    sample->truncation = too_deep ? PK_TRUNCATED_DEPTH : PK_STACK_WHOLE;
    sample->header.flags |= stack.joined ? PK_SAMPLE_JOINED : 0;

    bool has_copies =
        attr->sample_type & PERF_SAMPLE_STACK_USER ||
        (record->decoder->copies_come_apart && attr->sample_type & PERF_SAMPLE_REGS_USER);
    if (has_copies && fields->registers.count) {
        sample->register_mask = attr->sample_regs_user;
        sample->registers = copy_words(batch, fields->registers);
        sample->stack_copy = fields->stack;
    }
    if (attr->sample_type & PERF_SAMPLE_IP || stack.kernel + stack.user == 0)
        start_at_ip(&stack, fields->ip, in_kernel, attr->precise_ip);
    if (calls)
        take_callers_from_branches(&stack, fields->branches);
    else if (has_copies && fields->register_abi == PERF_SAMPLE_REGS_ABI_NONE)
        restore_return_addresses(&stack);
    sample->kernel_stack = (pk_array){stack.addresses, stack.kernel, sizeof(uint64_t)};
    sample->user_stack = (pk_array){stack.addresses + stack.kernel, stack.user, sizeof(uint64_t)};
}

static pk_array taken_branches(pk_batch *batch, pk_array entries)
{
    pk_taken_branch *branches = pk_batch_allocate(batch, entries.count * sizeof *branches);
    uint32_t count = 0;
    for (uint32_t i = 0; i < entries.count; i++) {
        struct perf_branch_entry entry = branch_at(entries, i);
        if (entry.from || entry.to) /* a slot that the hardware has not filled is zero */
            branches[count++] = (pk_taken_branch){
                entry.from, entry.to, entry.mispred ? PK_BRANCH_MISPREDICTED : 0, entry.cycles};
    }
    return (pk_array){branches, count, sizeof *branches};
}

static void weigh_members(pk_perf_decoding *record, const pk_perf_sample *fields)
{
    pk_perf_decoder *decoder = record->decoder;
    const struct perf_event_attr *attr = &record->stream->attr;
    for (uint32_t i = decoder->members_come_apart; i < fields->readings.count; i++) {
        pk_perf_reading reading = pk_perf_reading_at(fields, attr, i);
        const pk_perf_stream *member = pk_perf_stream_with_id(decoder, reading.id);
        if (!member && i == 0)
            member = record->stream;
        if (!member || member->event == PK_NONE) {
            decoder->stray_samples += !member;
            continue;
        }
        /* The threads that inherit a counter share its id, but each has its own value. */
        pk_perf_counter_key key = {reading.id, attr->inherit ? fields->stamp.tid : -1};
        uint64_t *last = &pk_table_put(&decoder->counters, &key, NULL)->value;
        uint64_t weight = reading.value >= *last ? reading.value - *last : reading.value;
        *last = reading.value;
        if (weight)
            pk_push(&decoder->member_weights, (pk_perf_member_weight){member->event, weight});
    }
}

static uint32_t sample_flags(const pk_perf_decoding *record, const pk_perf_sample *fields)
{
    return (record->header.misc & PERF_RECORD_MISC_EXACT_IP ? PK_SAMPLE_EXACT_IP : 0) |
           (fields->register_abi == PERF_SAMPLE_REGS_ABI_32 ? PK_SAMPLE_32_BIT : 0) |
           (fields->address ? PK_SAMPLE_HAS_DATA_ADDRESS : 0);
}

void pk_perf_decode_sample(pk_perf_decoding *record)
{
    pk_perf_decoder *decoder = record->decoder;
    const struct perf_event_attr *attr = &record->stream->attr;
    pk_perf_sample fields;
    pk_perf_read_sample(&record->body, attr, &fields);
    if (record->body.failed)
        return;
    if (decoder->amend)
        decoder->amend(decoder->amend_context, record->stream, &record->header, &fields,
                       record->body);
    decoder->latest_time = PK_MAX(decoder->latest_time, fields.stamp.time);
    pk_perf_ticks_add(&decoder->streams.rows[record->stream - decoder->streams.rows].ticks,
                      fields.period);

    pk_raw_sample_record *sample = pk_batch_allocate(&decoder->batch, sizeof *sample);
    *sample = (pk_raw_sample_record){
        .header = {.size = sizeof *sample,
                   .kind = PK_RECORD_RAW_SAMPLE,
                   .time = attr->sample_type & PERF_SAMPLE_TIME ? fields.stamp.time
                                                                : decoder->latest_time,
                   .pid = fields.stamp.pid,
                   .tid = fields.stamp.tid,
                   .cpu = fields.stamp.cpu,
                   .flags = sample_flags(record, &fields)},
        .event = record->stream->event,
        .weight = fields.period,
        .payload = fields.raw,
        .data_address = fields.address,
    };
    set_stacks(record, &fields, sample);
    if (fields.branches.count && decoder->wants & PK_WANTS_BRANCHES &&
        !(attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK))
        sample->branches = taken_branches(&decoder->batch, fields.branches);

    decoder->member_weights.count = 0;
    bool is_group = fields.readings.count && attr->read_format & PERF_FORMAT_ID;
    if (is_group)
        weigh_members(record, &fields);
    if (is_group && !decoder->members_come_apart) {
        PK_EACH (member, &decoder->member_weights) {
            sample->event = member->event;
            sample->weight = member->weight;
            pk_batch_add(&decoder->batch, &sample->header);
        }
    } else if (sample->event != PK_NONE) {
        pk_push(&decoder->batch.records, &sample->header);
    }
}
