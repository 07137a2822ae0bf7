/* Ruby's methods, blocks and C functions in the stacks of a live run. */
#include "recipe.h"

#include <profkit/plugin.h>

struct ruby {
    struct vm vm;
    struct recipe recipe;
    struct names names;
    bool has_evaluator; /* a stripped Ruby does not say where it is, since 3.3 */
    calls sample;
};

static pk_error *attach(const pk_process *process, void **self)
{
    struct ruby ruby = {.vm.process = process};
    bool is_set = false;
    pk_error *error = find_layout(process, &ruby.vm.layout);
    if (!error && ruby.vm.layout)
        error = recipe_set(&ruby.recipe, &ruby.vm, &is_set);
    if (error || !is_set)
        return error;

    uint64_t size = 0;
    uint64_t evaluator = process->symbol(process, "rb_vm_exec", &size);
    ruby.has_evaluator = size;
    process->mark_code(process, evaluator, evaluator + size, PK_CODE_OWN | PK_CODE_EVALUATOR);
    /* A program that only embeds Ruby has code of its own to show. */
    if (strstr(process->module->name, "ruby"))
        process->mark_code(process, process->code_start, process->code_end, PK_CODE_OWN);
    *self = memcpy(PK_NEW(struct ruby), &ruby, sizeof ruby);
    return NULL;
}

static void detach(void *self)
{
    struct ruby *ruby = self;
    names_clear(&ruby->names);
    pk_vector_clear(&ruby->sample);
    free(ruby);
}

/* Backtraces too leave out dummies, and the frames of blocks that are written in C. */
static bool is_shown(const struct call *call)
{
    uint64_t kind = call->environment.flags & KIND_MASK;
    return kind == KIND_C_FUNCTION || (kind != KIND_DUMMY && call->code.body);
}

static uint32_t walk_frames(void *self, const pk_runtime_walk *walk)
{
    struct ruby *ruby = self;
    if (ruby->recipe.is_searching) {
        pk_error *error = recipe_search(&ruby->recipe, &ruby->vm, walk->pieces);
        uint32_t result = error ? PK_WALK_FAILED : PK_WALK_WHOLE;
        pk_error_destroy(error);
        return result;
    }
    ruby->sample.count = 0;
    if (!recipe_decode(ruby->vm.layout, walk->pieces, &ruby->sample))
        return PK_WALK_FAILED;
    PK_EACH (call, &ruby->sample) {
        if (!is_shown(call))
            continue;
        /* One call of the evaluator runs such a frame, and all the Ruby code that it calls. */
        bool is_entry = call->code.body && call->environment.flags & IS_FINISH;
        walk->add(walk, names_frame(&ruby->names, &ruby->vm, &ruby->sample, call),
                  is_entry && ruby->has_evaluator ? PK_TIE_EVALUATOR : PK_TIE_CALLER, 0);
    }
    return PK_WALK_WHOLE;
}

static const pk_runtime runtime = {
    .size = sizeof runtime,
    .flags = PK_RUNTIME_FILES_ARE_MODULES | PK_RUNTIME_OWNS_ANONYMOUS_CODE,
    .language = "Ruby",
    .symbol = "ruby_api_version",
    .libraries = "libruby*",
    .attach = attach,
    .detach = detach,
    .walk = walk_frames,
};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_RUNTIME,
    .name = "ruby",
    .summary = "Ruby's methods, blocks and C functions, with files and lines",
    .runtime = &runtime,
};
