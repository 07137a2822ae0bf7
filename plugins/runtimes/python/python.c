/* Runtime `python`: a recipe that finds a thread's frames in CPython, and the walk over them. */
#include "base/text.h"
#include "code.h"

#include <profkit/plugin.h>

enum step {
    RUNTIME,
    MAIN,   /* interpreter */
    HOLDER, /* of the GIL, which spares a search for the thread that runs */
    IF_HOLDER,
    MAIN_THREADS,
    IF_IN_MAIN,
    NEWEST, /* interpreter */
    NEWEST_THREADS,
    THREAD,
    CALL,
    INNERMOST,
    FRAME,
    CODE,
    NAME,
    STEPS
};

enum {
    NAME_COPY = 48, /* characters, which name a function even if it is gone by the time of a read */
    REFERENCE_TAGS = 3, /* low bits of a pointer to code, since 3.14 */
    ON_C_STACK = 3      /* since 3.12, the least owner of a frame that only marks a call from C */
};

struct python {
    struct cpython build;
    struct code_cache codes;
};

/* ---- Attaching ---- */

static uint16_t size_through(const uint16_t *offsets, size_t count)
{
    uint16_t last = 0;
    for (size_t i = 0; i < count; i++)
        last = PK_MAX(last, offsets[i]);
    return last + sizeof(uint64_t);
}

static pk_error *set_recipe(const struct cpython *python)
{
    const struct layout *at = &python->at;
    const uint16_t frame[] = {at->frame_caller, at->frame_code, at->frame_instruction,
                              at->frame_kind};
    const uint16_t code[] = {at->code_name, at->code_file, at->code_first_line, at->code_lines};
    const uint8_t has_call = at->call_caller != 0;
    /* clang-format off */
    const pk_step steps[STEPS] = {
        [RUNTIME] = {PK_STEP_ADDRESS, .offset = (int64_t)python->runtime},
        [MAIN] = {PK_STEP_POINTER, RUNTIME, .offset = at->interpreters + 8},
        [HOLDER] = {PK_STEP_POINTER, python->minor < 12 ? RUNTIME : MAIN, .offset = at->gil_holder},
        [IF_HOLDER] = {PK_STEP_FIND_THREAD, HOLDER, .offset = at->thread_next, .key = at->thread_id},
        [MAIN_THREADS] = {PK_STEP_POINTER, MAIN, .offset = at->threads},
        [IF_IN_MAIN] = {PK_STEP_FIND_THREAD, MAIN_THREADS, IF_HOLDER, .offset = at->thread_next,
                        .key = at->thread_id},
        [NEWEST] = {PK_STEP_POINTER, RUNTIME, .offset = at->interpreters},
        [NEWEST_THREADS] = {PK_STEP_POINTER, NEWEST, .offset = at->threads},
        [THREAD] = {PK_STEP_FIND_THREAD, NEWEST_THREADS, IF_IN_MAIN, .offset = at->thread_next,
                    .key = at->thread_id},
        [CALL] = {PK_STEP_POINTER, THREAD, .size = has_call, .offset = at->thread_frame},
        [INNERMOST] = {PK_STEP_POINTER, has_call ? CALL : THREAD,
                       .offset = has_call ? at->call_frame : at->thread_frame},
        [FRAME] = {PK_STEP_LIST, INNERMOST, .size = size_through(frame, PK_COUNT_OF(frame)),
                   .offset = at->frame_caller},
        [CODE] = {PK_STEP_POINTER, FRAME, .size = size_through(code, PK_COUNT_OF(code)),
                  .offset = at->frame_code, .key = REFERENCE_TAGS},
        [NAME] = {PK_STEP_POINTER, CODE, .size = at->text_ascii + NAME_COPY, .offset = at->code_name},
    };
    /* clang-format on */
    return python->process->set_recipe(python->process, (pk_array)PK_ARRAY(steps));
}

static void mark_code(const pk_process *process)
{
    static const char *const evaluators[] = {"_PyEval_EvalFrameDefault",
                                             "_PyEval_EvalFrameDefault.cold"};
    for (size_t i = 0; i < PK_COUNT_OF(evaluators); i++) {
        uint64_t size = 0, start = process->symbol(process, evaluators[i], &size);
        process->mark_code(process, start, start + size, PK_CODE_OWN | PK_CODE_EVALUATOR);
    }
    /* A program of another name has code of its own beside CPython's. */
    if (strcasestr(process->module->name, "python"))
        process->mark_code(process, process->code_start, process->code_end, PK_CODE_OWN);
}

static pk_error *attach(const pk_process *process, void **instance)
{
    struct cpython build;
    pk_error *error = cpython_identify(process, &build);
    if (error || !build.minor || (error = set_recipe(&build)))
        return error;
    mark_code(process);
    struct python *self = *instance = PK_NEW(struct python);
    self->build = build;
    return NULL;
}

static void detach(void *instance)
{
    struct python *self = instance;
    code_cache_clear(&self->codes);
    free(self);
}

/* ---- Walking ---- */

struct node {
    const pk_piece *frame, *code, *name; /* the last two may be NULL */
};

static const pk_piece *take(pk_array *pieces, enum step step)
{
    const pk_piece *piece = pieces->count ? pieces->rows : NULL;
    if (!piece || piece->step != step)
        return NULL;
    *pieces = (pk_array){pk_array_row(*pieces, 1), pieces->count - 1, pieces->stride};
    return piece;
}

static struct node take_node(pk_array *pieces)
{
    struct node node;
    node.frame = take(pieces, FRAME);
    node.code = take(pieces, CODE);
    node.name = take(pieces, NAME);
    return node;
}

static bool marks_call_from_c(const struct cpython *python, struct node node)
{
    return python->minor >= 12 &&
           pk_piece_number(node.frame, python->at.frame_kind, 1) >= ON_C_STACK;
}

/* Since 3.13 a frame of CPython's own checks what __init__ returns. Its file is its name. */
static bool is_trampoline(const struct layout *at, const pk_piece *code)
{
    return pk_piece_number(code, at->code_name, 8) == pk_piece_number(code, at->code_file, 8) &&
           !pk_piece_number(code, at->code_first_line, 4);
}

static uint64_t first_instruction(const struct cpython *python, struct node node)
{
    const struct layout *at = &python->at;
    const pk_process *process = python->process;
    uint64_t copy = at->frame_copy ? pk_piece_number(node.frame, at->frame_copy, 4) : 0;
    if (!copy)
        return node.code->address + at->code_instructions;
    /* The copies come after their number. */
    uint64_t copies = 0, first = 0;
    process->read(process, node.code->address + at->code_copies, &copies, sizeof copies);
    process->read(process, copies + (1 + copy) * sizeof first, &first, sizeof first);
    return first;
}

/* In bytes from the first instruction. */
static uint32_t offset_in(const struct cpython *python, struct node node)
{
    const struct layout *at = &python->at;
    int64_t offset = (int32_t)pk_piece_number(node.frame, at->frame_instruction, 4);
    if (python->minor >= 11)
        offset = (int64_t)(pk_piece_number(node.frame, at->frame_instruction, 8) -
                           first_instruction(python, node));
    else if (python->minor == 10)
        offset *= 2;
    return offset < 0 && offset >= -2 ? BEFORE_START
                                      : (uint32_t)PK_MIN((uint64_t)offset, INT32_MAX);
}

static uint32_t walk_frames(void *instance, const pk_runtime_walk *walk)
{
    struct python *self = instance;
    const struct cpython *python = &self->build;
    const struct layout *at = &python->at;
    pk_array pieces = walk->pieces;
    const pk_piece *innermost_call = take(&pieces, CALL);
    uint64_t call = innermost_call ? innermost_call->address : 0;
    for (struct node node, caller = take_node(&pieces); (node = caller).frame;) {
        caller = take_node(&pieces);
        if (marks_call_from_c(python, node))
            continue;
        if (pk_piece_number(node.code, at->object_type, 8) != python->code_type)
            return PK_WALK_FAILED;
        if (is_trampoline(at, node.code))
            continue;
        uint32_t frame =
            code_frame(&self->codes, python, node.code, node.name, offset_in(python, node));
        if (python->minor < 11) {
            walk->add(walk, frame, PK_TIE_EVALUATOR, 0);
        } else if (caller.frame && marks_call_from_c(python, caller)) {
            walk->add(walk, frame, PK_TIE_STACK, caller.frame->address);
        } else if (python->minor == 11 && pk_piece_number(node.frame, at->frame_kind, 1)) {
            walk->add(walk, frame, PK_TIE_STACK, call);
            if (!walk->read_stack(walk, call + at->call_caller, &call, sizeof call))
                call = 0;
        } else {
            walk->add(walk, frame, PK_TIE_CALLER, 0);
        }
    }
    return pieces.count ? PK_WALK_FAILED : PK_WALK_WHOLE;
}

static const pk_runtime RUNTIME_CALLS = {
    .size = sizeof(pk_runtime),
    .flags = PK_RUNTIME_FILES_ARE_MODULES,
    .language = "Python",
    .symbol = "PyEval_EvalCode",
    .libraries = "libpython*",
    .attach = attach,
    .detach = detach,
    .walk = walk_frames,
};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_RUNTIME,
    .name = "python",
    .summary = "The functions of CPython 3.9 to 3.14",
    .runtime = &RUNTIME_CALLS,
};
