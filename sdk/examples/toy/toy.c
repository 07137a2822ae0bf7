/*
 * An example of a runtime plugin. It shows the functions of interpreter.c among the native frames:
 *
 *     main;toy_call;toy_call;twice;toy_call;burn     becomes     main;work;parse;twice;lex;burn
 *
 * The example `php` does the same for a real language, with files, lines and a cache of names.
 */
#include "toy.h"

#include <profkit/plugin.h>

enum step {
    VARIABLE, /* &toy_current */
    LEAF,     /* toy_current */
    FRAME,    /* each call, from the leaf outwards */
    NAME      /* that of its function */
};

static pk_error *attach(const pk_process *process, void **self)
{
    /* The native frames of this code are replaced by the functions that they run. */
    uint64_t size = 0;
    uint64_t evaluator = process->symbol(process, "toy_call", &size);
    process->mark_code(process, evaluator, evaluator + size, PK_CODE_OWN);

    /* The sampler copies the list of calls, which may be gone a moment later. */
    const pk_step steps[] = {
        [VARIABLE] = {.kind = PK_STEP_ADDRESS,
                      .offset = (int64_t)process->symbol(process, "toy_current", NULL)},
        [LEAF] = {.kind = PK_STEP_POINTER, .from = VARIABLE},
        [FRAME] = {.kind = PK_STEP_LIST,
                   .from = LEAF,
                   .offset = offsetof(struct toy_frame, caller),
                   .size = sizeof(struct toy_frame)},
        [NAME] = {.kind = PK_STEP_POINTER,
                  .from = FRAME,
                  .offset = offsetof(struct toy_frame, function),
                  .start = offsetof(struct toy_function, name),
                  .size = TOY_NAME_SIZE},
    };
    pk_error *error = process->set_recipe(process, (pk_array)PK_ARRAY(steps));
    if (!error)
        *self = (void *)process; /* it needs no state of its own, and so no `detach` */
    return error;
}

static uint32_t frame_named(const pk_process *process, const pk_piece *piece)
{
    if (!piece || piece->step != NAME || !memchr(piece->bytes, '\0', piece->size))
        return PK_NONE; /* the target's memory can hold anything */
    const pk_symbol chain[] = {{.name = (const char *)piece->bytes}};
    return process->frame(process, PK_FRAME_INTERPRETED, (pk_array)PK_ARRAY(chain));
}

/* Each call has a piece FRAME, and then a piece NAME if that could be read. */
static uint32_t walk_frames(void *self, const pk_runtime_walk *walk)
{
    for (uint32_t i = 0; i < walk->pieces.count; i++) {
        const pk_piece *piece = PK_ROW(pk_piece, walk->pieces, i);
        const pk_piece *next =
            i + 1 < walk->pieces.count ? PK_ROW(pk_piece, walk->pieces, i + 1) : NULL;
        /* A toy_frame is a local variable, so its address tells which native frame runs it. */
        if (piece->step == FRAME)
            walk->add(walk, frame_named(self, next), PK_TIE_STACK, piece->address);
    }
    return PK_WALK_WHOLE;
}

static const pk_runtime RUNTIME = {
    .size = sizeof(pk_runtime),
    .language = "Toy",
    .symbol = "toy_current",
    .attach = attach,
    .walk = walk_frames,
};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_RUNTIME,
    .name = "toy",
    .summary = "The functions of the SDK's toy interpreter",
    .runtime = &RUNTIME,
};
