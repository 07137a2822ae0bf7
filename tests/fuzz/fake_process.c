#include "fake_process.h"

#include "runtime/ties.h"
#include "sampler/follow.h"

enum {
    NATIVE_FRAMES = 64,
    PIECE_LIMIT = 512 /* a cycle would otherwise take most of the time */
};

static struct {
    const struct fake_process *fake;
    pk_recipe recipe;
    tied_frames frames;
    volatile size_t text_length; /* reading every text lets a sanitizer check it */
} state;

static uint64_t read_memory(const pk_process *process, uint64_t address, void *into, uint64_t size)
{
    (void)process;
    return state.fake->read(address, into, size);
}

static bool pk_read_word(void *context, __u64 address, __u64 *word)
{
    return read_memory(context, address, word, sizeof *word) == sizeof *word;
}

static uint64_t find_symbol(const pk_process *process, const char *name, uint64_t *size)
{
    (void)process;
    if (size)
        *size = state.fake->symbol(name) ? 16 : 0;
    return state.fake->symbol(name);
}

static pk_error *set_recipe(const pk_process *process, pk_array steps)
{
    (void)process;
    state.recipe = (pk_recipe){.number = 1};
    PK_EACH_ROW (pk_step, step, steps) {
        if (step->size > PK_STEP_SIZE_LIMIT)
            return pk_fail("a step copies too much");
        state.recipe.steps[state.recipe.count++] = *step;
    }
    return NULL;
}

static void mark_code(const pk_process *process, uint64_t start, uint64_t end, uint32_t flags)
{
    (void)process, (void)start, (void)end, (void)flags;
}

static uint32_t number_frame(const pk_process *process, uint32_t flags, pk_array symbols)
{
    (void)process;
    PK_EACH_ROW (pk_symbol, symbol, symbols)
        state.text_length = strlen(symbol->name ?: "") + strlen(symbol->file ?: "");
    return flags;
}

static pk_error *find_thread_locals(const pk_process *process, pk_step *steps, uint64_t *size)
{
    (void)process;
    for (int i = 0; i < PK_THREAD_LOCAL_STEPS; i++)
        steps[i] = (pk_step){.kind = PK_STEP_ADDRESS, .offset = (int64_t)state.fake->thread_locals};
    *size = 256;
    return NULL;
}

static uint32_t read_stack(const pk_runtime_walk *walk, uint64_t address, void *into, uint32_t size)
{
    (void)walk;
    return read_memory(NULL, address, into, size) == size;
}

static void add_frame(const pk_runtime_walk *walk, uint32_t frame, uint32_t tie, uint64_t place)
{
    (void)walk;
    pk_push(&state.frames, (struct tied_frame){frame, tie, place, PK_NONE});
}

static void log_nothing(const pk_host *host, uint32_t level, const char *message)
{
    (void)host, (void)level, (void)message;
}

/* Each piece has an allocation of its own, so that a sanitizer sees a read beyond it. */
static uint32_t capture(pk_piece pieces[PIECE_LIMIT])
{
    struct follower follower = {.thread_pointer = state.fake->thread_pointer};
    uint32_t count = 0;
    for (uint32_t calls = 0; count < PIECE_LIMIT && calls < MOST_CALLS; calls++) {
        __u64 start = 0;
        pk_piece_header header = pk_follow(&follower, NULL, &state.recipe, &start);
        if (header.step == PK_LAST_PIECE)
            break;
        if (!header.size)
            continue;
        uint8_t *bytes = pk_allocate(header.size, 1);
        read_memory(NULL, start, bytes, header.size);
        pieces[count++] = (pk_piece){header.step, header.size, header.address, bytes};
    }
    return count;
}

static void tie_frames(void)
{
    uint64_t stack_pointers[NATIVE_FRAMES] = {0};
    uint8_t code_flags[NATIVE_FRAMES] = {0};
    read_memory(NULL, state.fake->frame.sp, stack_pointers, sizeof stack_pointers);
    read_memory(NULL, state.fake->frame.sp + sizeof stack_pointers, code_flags, sizeof code_flags);
    struct native_stack stack = {stack_pointers, code_flags, 1 + code_flags[0] % NATIVE_FRAMES, 0,
                                 code_flags[1] & 1};
    PK_AUTO_VECTOR frame_uses uses = {0};
    pk_tie_frames(&stack, &state.frames, &uses);
    uint32_t callees = 0;
    PK_EACH (use, &uses) {
        if (use->native_callees < callees || use->native_callees + use->replaces > stack.count)
            abort();
        callees = use->native_callees;
    }
}

static void take_sample(const pk_runtime *runtime, void *self)
{
    const struct fake_process *fake = state.fake;
    uint64_t addresses[NATIVE_FRAMES] = {0};
    read_memory(NULL, fake->frame.sp, addresses, sizeof addresses);
    pk_raw_sample_record sample = {PK_RECORD_HEADER(pk_raw_sample_record, PK_RECORD_RAW_SAMPLE),
                                   .register_mask = UINT64_MAX,
                                   .registers = PK_ARRAY(fake->registers)};
    pk_runtime_walk walk = {sizeof walk, .sample = &sample, .read_stack = read_stack,
                            .add = add_frame};
    pk_native_frame frame = fake->frame;
    for (uint32_t index = 0; runtime->step && index < NATIVE_FRAMES; index++)
        if (runtime->step(self, &walk, index, &frame))
            break;
    pk_piece pieces[PIECE_LIMIT];
    walk.pieces = (pk_array){pieces, capture(pieces), sizeof *pieces};
    walk.addresses = (pk_array)PK_ARRAY(addresses);
    if (runtime->walk)
        runtime->walk(self, &walk);
    for (uint32_t i = 0; i < walk.pieces.count; i++)
        free((void *)pieces[i].bytes);
    tie_frames();
}

uint32_t fake_process_run(const pk_runtime *runtime, const struct fake_process *fake)
{
    state.fake = fake;
    state.recipe.count = 0;
    const pk_host host = {.size = sizeof host, .abi = PK_ABI, .log = log_nothing};
    const pk_module module = {
        .size = sizeof module, .identity.path = fake->module, .name = fake->module, .fd = -1};
    const pk_process process = {.size = sizeof process,
                                .pid = -1,
                                .host = &host,
                                .module = &module,
                                .code_end = fake->code_end,
                                .read = read_memory,
                                .symbol = find_symbol,
                                .set_recipe = set_recipe,
                                .mark_code = mark_code,
                                .frame = number_frame,
                                .thread_locals = find_thread_locals};
    void *self = NULL;
    pk_error *error = runtime->attach(&process, &self);
    pk_error_destroy(error);
    if (error || !self)
        return 0;
    /* The first sample may only find the thread, and the last finds what is cached. */
    for (int samples = 0; samples < 3; samples++) {
        state.frames.count = 0;
        take_sample(runtime, self);
    }
    uint32_t count = 0;
    PK_EACH (frame, &state.frames)
        count += frame->frame != PK_NONE;
    pk_vector_clear(&state.frames);
    if (runtime->detach)
        runtime->detach(self);
    return count;
}
