#include "recipe.h"

enum step {
    THREAD_LOCALS = PK_THREAD_LOCAL_STEPS - 1,
    CONTEXT,
    STACK,
    STACK_SIZE,
    STACK_END,
    LEAF,
    FRAME, /* this and the rest are copied for each frame */
    ENVIRONMENT,
    ENTRY,
    ISEQ,
    BODY,
    STEP_COUNT
};

static pk_step follow(enum step from, int64_t offset, uint16_t size)
{
    return (pk_step){.kind = PK_STEP_POINTER, .from = from, .offset = offset, .size = size};
}

static pk_error *copy_frames(struct recipe *recipe, const struct vm *vm, uint64_t variable)
{
    pk_step steps[STEP_COUNT] = {
        [CONTEXT] = follow(THREAD_LOCALS, (int64_t)variable, 0),
        [STACK] = follow(CONTEXT, CONTEXT_STACK, 0),
        [STACK_SIZE] = follow(CONTEXT, CONTEXT_STACK_SIZE, 0),
        [STACK_END] = {.kind = PK_STEP_SUM, .from = STACK, .other = STACK_SIZE, .offset = 8},
        [LEAF] = follow(CONTEXT, CONTEXT_FRAME, 0),
        [FRAME] = {.kind = PK_STEP_ARRAY,
                   .from = LEAF,
                   .other = STACK_END,
                   .offset = vm->layout->frame_size,
                   .size = FRAME_PC + 8},
        [ENVIRONMENT] = follow(FRAME, FRAME_ENV, ENV_FLAGS + 8 - ENV_ENTRY),
        [ENTRY] = follow(ENVIRONMENT, ENV_ENTRY, METHOD_OWNER + 8),
        [ISEQ] = follow(FRAME, FRAME_ISEQ, 0),
        [BODY] = follow(ISEQ, ISEQ_BODY, code_size(vm->layout)),
    };
    steps[ENVIRONMENT].start = ENV_ENTRY;
    memcpy(steps, recipe->thread_locals, sizeof recipe->thread_locals);
    recipe->is_searching = false;
    return vm->process->set_recipe(vm->process, (pk_array)PK_ARRAY(steps));
}

pk_error *recipe_set(struct recipe *recipe, const struct vm *vm, bool *is_set)
{
    const pk_process *process = vm->process;
    uint64_t size = 0;
    pk_error *error = process->thread_locals(process, recipe->thread_locals, &size);
    *is_set = !error && size;
    if (!*is_set)
        return error;
    uint64_t variable_size = 0;
    uint64_t variable = process->symbol(process, "ruby_current_ec", &variable_size);
    if (variable_size)
        return copy_frames(recipe, vm, variable);

    pk_step steps[PK_THREAD_LOCAL_STEPS];
    memcpy(steps, recipe->thread_locals, sizeof steps);
    steps[THREAD_LOCALS].size = (uint16_t)PK_MIN(size, PK_STEP_SIZE_LIMIT);
    recipe->is_searching = true;
    return process->set_recipe(process, (pk_array)PK_ARRAY(steps));
}

/* A context's frames fill the end of its stack exactly, and the outermost is a dummy. */
static bool is_context(const struct vm *vm, uint64_t address)
{
    uint64_t stack = read_word(vm, address + CONTEXT_STACK);
    uint64_t end = stack + read_word(vm, address + CONTEXT_STACK_SIZE) * 8;
    uint64_t leaf = read_word(vm, address + CONTEXT_FRAME);
    if (leaf <= stack || leaf >= end || (end - leaf) % vm->layout->frame_size)
        return false;
    uint64_t environment = read_word(vm, end - vm->layout->frame_size + FRAME_ENV);
    return (read_word(vm, environment + ENV_FLAGS) & KIND_MASK) == KIND_DUMMY;
}

pk_error *recipe_search(struct recipe *recipe, const struct vm *vm, pk_array pieces)
{
    PK_EACH_ROW (pk_piece, piece, pieces)
        for (uint32_t at = 0; piece->step == THREAD_LOCALS && at < piece->size; at += 8)
            if (is_context(vm, pk_piece_number(piece, at, 8)))
                return copy_frames(recipe, vm, at);
    return NULL;
}

static uint64_t environment_word(const pk_piece *piece, int offset)
{
    return pk_piece_number(piece, (uint64_t)(offset - ENV_ENTRY), 8);
}

bool recipe_decode(const struct layout *layout, pk_array pieces, calls *sample)
{
    struct call *call = NULL;
    PK_EACH_ROW (pk_piece, piece, pieces) {
        if (piece->step == FRAME) {
            pk_push(sample, (struct call){.pc = pk_piece_number(piece, FRAME_PC, 8)});
            call = &sample->rows[sample->count - 1];
        } else if (call && piece->step == ENVIRONMENT) {
            call->environment = (struct environment){.address = piece->address,
                                                     .flags = environment_word(piece, ENV_FLAGS),
                                                     .parent = environment_word(piece, ENV_PARENT) &
                                                               ~ENV_PARENT_TAG};
        } else if (call && piece->step == ENTRY) {
            call->environment.method = decode_method(piece);
        } else if (call && piece->step == BODY && !(call->environment.flags & IS_C_FRAME)) {
            call->code = decode_code(layout, piece);
        }
    }
    /* Flags are a Ruby integer, whose lowest bit is set. */
    PK_EACH (frame, sample)
        if (!(frame->environment.flags & 1))
            return false;
    return true;
}
