/*
 * PHP's functions in the stacks of a live run. It is also the SDK's example of a runtime plugin.
 *
 * PHP keeps its running calls in a linked list, leaf first. `attach` tells the sampler how to copy
 * that list, and `walk` turns each copy into frames.
 */
#include "layout.h"
#include "names.h"

#include <profkit/plugin.h>

/* The register in which the evaluator keeps its opline, as asm/perf_regs.h numbers it. */
#if defined(__aarch64__)
#define OPLINE_REGISTER 28 /* x28 */
#else
#define OPLINE_REGISTER 23 /* r15 */
#endif

struct php {
    const pk_process *process;
    const struct layout *layout;
    struct names names;
};

/* ---- What each sample copies ---- */

enum step {
    GLOBALS,
    LEAF,
    FRAME, /* this and the rest are copied for each call */
    OPLINE,
    FUNCTION,
    NAME_STRING,
    FILE_STRING,
    CLASS_ENTRY,
    CLASS_STRING,
    STEP_COUNT
};

/* Follows the pointer at `offset` in what an earlier step found, and copies `size` bytes there. */
static pk_step follow(enum step from, int64_t offset, uint16_t size)
{
    return (pk_step){.kind = PK_STEP_POINTER, .from = from, .offset = offset, .size = size};
}

static pk_error *set_recipe(const pk_process *process, const struct layout *layout)
{
    uint64_t globals = process->symbol(process, "executor_globals", NULL);
    if (!globals)
        return pk_fail("this PHP does not export executor_globals");
    const pk_step steps[STEP_COUNT] = {
        [GLOBALS] = {.kind = PK_STEP_ADDRESS, .offset = (int64_t)globals},
        [LEAF] = follow(GLOBALS, layout->current_frame, 0),
        [FRAME] = {.kind = PK_STEP_LIST,
                   .from = LEAF,
                   .offset = FRAME_CALLER,
                   .size = FRAME_FLAGS + 4},
        [OPLINE] = follow(FRAME, FRAME_OPLINE, OPLINE_LINE + 4),
        [FUNCTION] = follow(FRAME, FRAME_FUNCTION, layout->last_line + 4),
        [NAME_STRING] = follow(FUNCTION, FUNCTION_NAME, STRING_TEXT),
        [FILE_STRING] = follow(FUNCTION, layout->file, STRING_TEXT),
        [CLASS_ENTRY] = follow(FUNCTION, FUNCTION_CLASS, 0),
        [CLASS_STRING] = follow(CLASS_ENTRY, CLASS_NAME, STRING_TEXT),
    };
    return process->set_recipe(process, (pk_array)PK_ARRAY(steps));
}

static pk_error *attach(const pk_process *process, void **self)
{
    const struct layout *layout = NULL;
    pk_error *error = find_layout(process, &layout);
    if (error || !layout || (error = set_recipe(process, layout)))
        return error;

    /* PHP's native frames give way to its functions. A program that embeds it keeps its own. */
    uint64_t size = 0;
    uint64_t evaluator = process->symbol(process, "execute_ex", &size);
    process->mark_code(process, evaluator, evaluator + size, PK_CODE_OWN | PK_CODE_EVALUATOR);
    if (strstr(process->module->name, "php"))
        process->mark_code(process, process->code_start, process->code_end, PK_CODE_OWN);

    struct php *php = PK_NEW(struct php);
    php->process = process;
    php->layout = layout;
    *self = php;
    return NULL;
}

static void detach(void *self)
{
    struct php *php = self;
    names_clear(&php->names);
    free(php);
}

/* ---- From a sample to frames ---- */

/* The evaluator saves its opline only before it calls out. Until then, `in_register` is newer. */
static uint32_t current_line(const struct php *php, const pk_piece *const *pieces,
                             uint64_t in_register)
{
    const struct layout *layout = php->layout;
    const pk_piece *function = pieces[FUNCTION];
    uint64_t line = pk_piece_number(pieces[OPLINE], OPLINE_LINE, 4);
    uint64_t offset = in_register - pk_piece_number(function, layout->oplines, 8);
    if (offset % OPLINE_SIZE == 0 &&
        offset / OPLINE_SIZE < pk_piece_number(function, layout->opline_count, 4))
        line = read_number(php->process, in_register + OPLINE_LINE, 4);

    bool is_inside = line >= pk_piece_number(function, layout->first_line, 4) &&
                     line <= pk_piece_number(function, layout->last_line, 4);
    return is_inside ? (uint32_t)line : 0;
}

static void add_c_function(struct php *php, const pk_runtime_walk *walk,
                           const pk_piece *const *pieces)
{
    struct call call = {.strings = {pieces[NAME_STRING], pieces[CLASS_STRING]}};
    walk->add(walk, names_frame(&php->names, php->process, &call), PK_TIE_CALLER, 0);
}

static void add_php_function(struct php *php, const pk_runtime_walk *walk,
                             const pk_piece *const *pieces, bool is_leaf)
{
    uint64_t in_register = is_leaf ? pk_sample_register(walk->sample, OPLINE_REGISTER) : 0;
    struct call call = {.strings = {pieces[NAME_STRING], pieces[CLASS_STRING], pieces[FILE_STRING]},
                        .first_line =
                            (uint32_t)pk_piece_number(pieces[FUNCTION], php->layout->first_line, 4),
                        .line = current_line(php, pieces, in_register)};
    /* One call of the evaluator runs a top frame, and all the PHP code that it calls. */
    bool is_top = pk_piece_number(pieces[FRAME], FRAME_FLAGS, 4) & FRAME_IS_TOP;
    walk->add(walk, names_frame(&php->names, php->process, &call),
              is_top ? PK_TIE_EVALUATOR : PK_TIE_CALLER, 0);
}

/* Sorts the pieces of the next call by their step, and returns where the call after it starts. */
static uint32_t next_call(pk_array all, uint32_t next, const pk_piece **pieces)
{
    for (; next < all.count; next++) {
        const pk_piece *piece = PK_ROW(pk_piece, all, next);
        if (piece->step == FRAME && pieces[FRAME])
            break;
        pieces[piece->step] = piece;
    }
    return next;
}

static uint32_t walk_frames(void *self, const pk_runtime_walk *walk)
{
    for (uint32_t next = 0, depth = 0; next < walk->pieces.count; depth++) {
        const pk_piece *pieces[STEP_COUNT] = {0}; /* a step that found nothing has none */
        next = next_call(walk->pieces, next, pieces);
        if (!pieces[FUNCTION])
            continue; /* a placeholder, as for `yield from` */
        if (pk_piece_number(pieces[FUNCTION], FUNCTION_TYPE, 1) != FUNCTION_IS_INTERNAL)
            add_php_function(self, walk, pieces, depth == 0);
        else if (pieces[NAME_STRING])
            add_c_function(self, walk, pieces);
        else if (depth > 0)
            break; /* the root of a fiber, where its native stack ends too */
    }
    return PK_WALK_WHOLE;
}

static const pk_runtime runtime = {
    .size = sizeof runtime,
    .flags = PK_RUNTIME_FILES_ARE_MODULES | PK_RUNTIME_OWNS_ANONYMOUS_CODE,
    .language = "PHP",
    .symbol = "zend_execute_ex",
    .libraries = "libphp*",
    .attach = attach,
    .detach = detach,
    .walk = walk_frames,
};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_RUNTIME,
    .name = "php",
    .summary = "PHP's functions and methods, with files and lines",
    .runtime = &runtime,
};
