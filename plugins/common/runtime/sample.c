#include "runtime/sample.h"

#include "base/cursor.h"
#include "base/system.h"
#include "runtime/frames.h"
#include "runtime/process.h"
#include "runtime/ties.h"

#include <asm/perf_regs.h>

#ifdef __aarch64__
#define SP_NUMBER PERF_REG_ARM64_SP
#elif defined(__arm__)
#define SP_NUMBER PERF_REG_ARM_SP
#else
#define SP_NUMBER PERF_REG_X86_SP
#endif

/* What is read later than this says nothing of the sample. */
#define LONGEST_DELAY (100 * PK_MILLISECOND)

struct walk {
    pk_runtime_walk shared; /* first: a call from the plugin finds the rest from it */
    struct runtime_process *process;
    uint64_t sp;
    uint32_t stepped; /* see struct tied_frame */
};

/* ---- What the plugin may ask for ---- */

static bool copy_from(pk_array bytes, uint64_t start, uint64_t address, void *into, uint32_t size)
{
    if (address - start > bytes.count || size > bytes.count - (address - start) || !size)
        return false;
    return memcpy(into, (const uint8_t *)bytes.rows + (address - start), size);
}

static uint32_t read_stack(const pk_runtime_walk *shared, uint64_t address, void *into,
                           uint32_t size)
{
    const pk_raw_sample_record *sample = shared->sample;
    if (copy_from(sample->stack_copy, ((const struct walk *)shared)->sp, address, into, size))
        return true;
    PK_EACH_ROW (pk_memory_range, range, sample->memory_ranges) {
        pk_array bytes = {(const uint8_t *)sample->memory.rows + range->offset, range->size, 1};
        if (copy_from(bytes, range->address, address, into, size))
            return true;
    }
    return false;
}

static void add_frame(const pk_runtime_walk *shared, uint32_t frame, uint32_t tie, uint64_t place)
{
    const struct walk *walk = (const struct walk *)shared;
    tied_frames *tied = &walk->process->run->tied;
    if (tied->count < PK_STACK_DEPTH_LIMIT)
        pk_push(tied, (struct tied_frame){frame, tie, place, walk->stepped});
}

/* ---- Native frames ---- */

static void drop_frames_from(tied_frames *tied, uint32_t index)
{
    while (tied->count && tied->rows[tied->count - 1].stepped >= index)
        tied->count--;
}

static uint32_t step(void *context, uint32_t index, pk_native_frame *frame)
{
    struct walk *walk = context;
    const struct runtime_process *process = walk->process;
    drop_frames_from(&process->run->tied, index);
    if (!(pk_runtime_code_flags(process, frame->pc - !frame->interrupted) & PK_CODE_STEPPED))
        return PK_NONE;
    walk->stepped = index;
    return process->image->language->calls->step(process->self, &walk->shared, index, frame);
}

/* The result has no frames unless the unwinder also gives stack pointers. */
static pk_unwind_result unwind(struct walk *walk, const struct process *owner)
{
    const struct runtime_process *process = walk->process;
    struct pk_runtime_run *run = process->run;
    bool steps = process->image->language->calls->step && process->code_flags & PK_CODE_STEPPED;
    pk_unwind_request request = {.size = sizeof request,
                                 .capacity = PK_STACK_DEPTH_LIMIT,
                                 .sample = walk->shared.sample,
                                 .mappings = PK_ARRAY_OF(&owner->mappings),
                                 .mappings_version = owner->version,
                                 .addresses = pk_reserve(&run->addresses, PK_STACK_DEPTH_LIMIT),
                                 .stack_pointers =
                                     pk_reserve(&run->stack_pointers, PK_STACK_DEPTH_LIMIT),
                                 .step = steps ? step : NULL,
                                 .context = walk};
    request.stack_pointers[0] = 0;
    pk_unwind_result result = {.size = sizeof result};
    run->host->unwind(run->host, &request, &result);
    run->addresses.count = result.count = request.stack_pointers[0] ? result.count : 0;
    drop_frames_from(&run->tied, result.count);
    walk->stepped = PK_NONE;
    walk->shared.addresses = PK_ARRAY_OF(&run->addresses);
    return result;
}

static uint32_t flags_of_code(const struct process *owner, uint64_t address)
{
    const struct runtime_process *process = owner->runtime;
    uint32_t flags = pk_runtime_code_flags(process, address);
    if (flags || !(process->image->language->calls->flags & PK_RUNTIME_OWNS_ANONYMOUS_CODE))
        return flags;
    const pk_host *host = process->run->host;
    const pk_mapping *mapping = pk_mappings_find(&owner->mappings, address);
    bool is_anonymous =
        mapping && host->module(host, mapping->module)->identity.kind == PK_MODULE_ANONYMOUS;
    return is_anonymous ? PK_CODE_OWN : 0;
}

/* ---- Captured memory ---- */

/* Returns how it ends, or 0 if it is not a whole capture by this recipe. */
static uint32_t split_pieces(const struct runtime_process *process, pk_array captured)
{
    pk_cursor bytes = pk_cursor_over(captured.rows, captured.count, 0);
    for (pk_piece_header header; pk_cursor_left(&bytes);) {
        pk_cursor_copy(&bytes, &header, sizeof header);
        const uint8_t *content = pk_cursor_bytes(&bytes, (header.size + 7U) & ~7U);
        if (bytes.failed || header.recipe != process->recipe.number)
            break;
        if (header.step == PK_LAST_PIECE)
            return (uint32_t)header.address;
        pk_push(&process->run->pieces,
                (pk_piece){header.step, header.size, header.address, content});
    }
    return 0;
}

/* Whether a list that reached the limit has come back to a node. */
static bool has_cycle(const struct runtime_process *process)
{
    const pk_piece *last = NULL;
    for (uint32_t i = process->run->pieces.count; i-- > 0;) {
        const pk_piece *piece = &process->run->pieces.rows[i];
        if (process->recipe.steps[piece->step].kind != PK_STEP_LIST)
            continue;
        if (last && piece->address == last->address)
            return true;
        last = last ?: piece;
    }
    return false;
}

static uint32_t capture(struct runtime_process *process, const pk_raw_sample_record *sample)
{
    struct pk_runtime_run *run = process->run;
    struct language *language = process->image->language;
    if (sample->captured.count || run->recipes->is_followed)
        return split_pieces(process, sample->captured);
    uint64_t delay = pk_now(run->clock) - sample->header.time;
    if (delay > LONGEST_DELAY)
        return 0;
    language->read_afterwards++;
    language->total_delay += delay;
    run->captured.count = 0;
    pk_recipes_capture(run->recipes, sample->header.pid, sample->header.tid, 0, &run->captured);
    return split_pieces(process, PK_ARRAY_OF(&run->captured));
}

/* ---- The whole ---- */

static uint32_t walk_frames(struct walk *walk, uint32_t ending)
{
    const struct runtime_process *process = walk->process;
    const pk_runtime *calls = process->image->language->calls;
    if (ending == PK_CAPTURE_BROKEN || (ending == PK_CAPTURE_CUT && has_cycle(process)))
        return PK_WALK_FAILED;
    walk->shared.pieces = PK_ARRAY_OF(&process->run->pieces);
    uint32_t result = calls->walk ? calls->walk(process->self, &walk->shared) : PK_WALK_WHOLE;
    return result == PK_WALK_WHOLE && ending == PK_CAPTURE_CUT ? PK_WALK_CUT : result;
}

static void name_unknown_frames(struct pk_runtime_run *run, struct language *language)
{
    bool has_any = false;
    PK_EACH (frame, &run->tied) {
        if (frame->frame >= run->frames.arrays.count) {
            frame->frame = pk_runtime_unknown_frame(run, language);
            has_any = true;
        }
    }
    language->unnamed += has_any;
}

void pk_runtime_complete(struct pk_runtime_run *run, struct process *owner,
                         pk_raw_sample_record *sample)
{
    struct runtime_process *process = owner->runtime;
    struct language *language = process->image->language;
    uint64_t sp = pk_sample_register(sample, SP_NUMBER);
    process->tid = sample->header.tid;
    if (!sp || !pk_runtime_attach(process))
        return;
    run->pieces.count = run->tied.count = run->uses.count = 0;
    uint32_t ending = process->recipe.count ? capture(process, sample) : PK_CAPTURE_WHOLE;
    struct walk walk = {
        {sizeof(pk_runtime_walk), .sample = sample, .read_stack = read_stack, .add = add_frame},
        process,
        sp,
        PK_NONE};
    pk_unwind_result native = unwind(&walk, owner);
    uint32_t result = ending && native.count ? walk_frames(&walk, ending) : PK_WALK_WHOLE;
    /* A walk may mark code too. */
    uint8_t code_flags[PK_STACK_DEPTH_LIMIT], all_flags = 0;
    for (uint32_t i = 0; i < native.count; i++)
        all_flags |= code_flags[i] = flags_of_code(owner, run->addresses.rows[i] - (i > 0));
    if (sample->header.flags & PK_SAMPLE_KEEPS_LEAF)
        code_flags[0] = 0;

    language->samples++;
    language->damaged += result == PK_WALK_FAILED;
    language->missed += !run->tied.count && result != PK_WALK_FAILED &&
                        (!native.count || all_flags & PK_CODE_EVALUATOR);
    /* The host unwinds any other sample again, with the mappings of its exact time. */
    if (!run->tied.count || result == PK_WALK_FAILED)
        return;
    name_unknown_frames(run, language);
    struct native_stack stack = {run->stack_pointers.rows, code_flags, native.count,
                                 PK_MIN(sample->kernel_stack.count, PK_STACK_DEPTH_LIMIT),
                                 native.truncation == PK_STACK_WHOLE};
    pk_tie_frames(&stack, &run->tied, &run->uses);
    sample->header.flags |= PK_SAMPLE_UNWOUND | (native.flags & PK_SAMPLE_JOINED);
    sample->truncation =
        !native.truncation && result == PK_WALK_CUT ? PK_TRUNCATED_DEPTH : native.truncation;
    sample->user_stack = PK_ARRAY_OF(&run->addresses);
    sample->symbolic_stack = PK_ARRAY_OF(&run->uses);
}
