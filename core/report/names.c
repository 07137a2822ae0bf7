#include "report/names.h"

#include "base/sized.h"
#include "base/sort.h"
#include "base/stable_name.h"
#include "model/modules.h"
#include "support/log.h"

#include <inttypes.h>

/* Compilers reach a few hundred. */
enum {
    INLINE_DEPTH_LIMIT = 1024
};

struct pending {
    pk_question question; /* first, so that these rows are lent as questions */
    /* Later modules go first, so that a symbolizer can read the kernel's symbols meanwhile. */
    uint64_t order;
    uint32_t module;
    uint32_t frame;
    uint64_t start; /* the bounds of its function, if a symbolizer knew those but no name */
    uint64_t length;
};

struct module_lookup {
    pk_lookup shared; /* first: an answer finds the rest from it */
    struct names *names;
    struct profile *profile;
    const struct naming *naming;
    pk_scratch scratch;
};

void names_add_line(struct names *names, pk_frame *frame, const pk_function *function,
                    const char *file, uint32_t line)
{
    if (frame->line_count++ == 0)
        frame->first_line = names->lines.count;
    pk_push(&names->lines,
            (pk_line){file, line, pk_table_intern(&names->functions, function, NULL)});
}

static void add_symbol(struct module_lookup *lookup, pk_frame *frame, const pk_symbol *symbol,
                       uint32_t flags)
{
    struct profile *profile = lookup->profile;
    const char *name = symbol->name;
    if (lookup->naming->across_builds && !(flags & PK_FUNCTION_UNNAMED))
        name = pk_stable_name(name, &lookup->scratch);
    pk_function function = {
        .name = profile_text(profile, name),
        .module = frame->module,
        .flags = flags,
        .start_line = symbol->start_line,
    };
    function.linkage_name =
        symbol->linkage_name ? profile_text(profile, symbol->linkage_name) : function.name;
    if (!(flags & PK_FUNCTION_INLINED)) {
        function.start = symbol->start;
        function.length = symbol->length;
        function.binding = symbol->binding;
        function.local_rank = symbol->local_rank;
    }
    const char *file = symbol->file && *symbol->file ? profile_text(profile, symbol->file) : NULL;
    names_add_line(lookup->names, frame, &function, file, symbol->line);
}

static void add_chain(struct module_lookup *lookup, struct pending *pending, pk_array symbols)
{
    pk_frame *frame = &lookup->names->frames.rows[pending->frame];
    uint32_t skipped = symbols.count - PK_MIN(symbols.count, INLINE_DEPTH_LIMIT);
    if (skipped)
        profile_log(lookup->profile, PK_LOG_WARNING,
                    "%s: where over %d functions are inlined into each other, the innermost are "
                    "left out",
                    lookup->shared.module->name, INLINE_DEPTH_LIMIT);
    for (uint32_t i = skipped; i < symbols.count; i++) {
        pk_symbol symbol;
        PK_COPY_ROW(&symbol, symbols, i);
        if (symbol.name && *symbol.name) {
            add_symbol(lookup, frame, &symbol, i + 1 < symbols.count ? PK_FUNCTION_INLINED : 0);
        } else if (symbols.count == 1 && !pending->length) {
            pending->start = symbol.start;
            pending->length = symbol.length;
        }
    }
}

static void answer(const pk_lookup *shared, uint32_t question, uint64_t address, pk_array symbols)
{
    struct module_lookup *lookup = (struct module_lookup *)shared;
    if (question >= shared->questions.count)
        return;
    struct pending *pending = (struct pending *)pk_array_row(shared->questions, question);
    pk_frame *frame = &lookup->names->frames.rows[pending->frame];
    if (frame->line_count)
        return;
    frame->address = address;
    frame->flags |= PK_FRAME_HAS_ADDRESS;
    add_chain(lookup, pending, symbols);
}

static void make_up_name(struct module_lookup *lookup, const struct pending *pending)
{
    pk_frame *frame = &lookup->names->frames.rows[pending->frame];
    const pk_module *module = lookup->shared.module;
    if (module->identity.kind == PK_MODULE_MARKER) {
        pk_symbol marker = {.name = frame->offset ? "[truncated]" : "[no stack]"};
        add_symbol(lookup, frame, &marker, PK_FUNCTION_MARKER);
        return;
    }
    PK_AUTO_FREE char *name =
        pk_format("%s+0x%" PRIx64, module->name, pending->length ? pending->start : frame->offset);
    pk_symbol symbol = {.name = name,
                        .start = pending->length ? pending->start : frame->address,
                        .length = pending->length};
    add_symbol(lookup, frame, &symbol, PK_FUNCTION_UNNAMED);
}

/* Moves those that have no name yet to the front, and returns their number. */
static uint32_t keep_unnamed(const struct names *names, struct pending *pending, uint32_t count)
{
    uint32_t left = 0;
    for (uint32_t i = 0; i < count; i++)
        if (!names->frames.rows[pending[i].frame].line_count)
            pending[left++] = pending[i];
    return left;
}

static void name_module(struct module_lookup *lookup, struct pending *pending, uint32_t count)
{
    pk_frame *frames = lookup->names->frames.rows;
    const pk_module *module = lookup->shared.module = modules_get(lookup->profile, pending->module);
    uint32_t kind = module->identity.kind;
    for (uint32_t i = 0; i < count; i++)
        if (frames[pending[i].frame].flags & PK_FRAME_SYMBOLIC)
            add_chain(lookup, &pending[i],
                      pk_array_pool_get(&lookup->profile->chains,
                                        (uint32_t)pending[i].question.code_epoch));
    count = keep_unnamed(lookup->names, pending, count);
    PK_EACH_ROW (struct namer, namer, lookup->naming->namers) {
        if (!count || kind == PK_MODULE_MARKER || kind == PK_MODULE_UNMAPPED ||
            kind == PK_MODULE_SYMBOLIC)
            break;
        lookup->shared.questions = (pk_array){pending, count, sizeof *pending};
        pk_error *error = namer->symbolize(namer->self, &lookup->shared);
        if (error)
            profile_log(lookup->profile, PK_LOG_WARNING, "symbolizer %s: %s", namer->name,
                        error->message);
        pk_error_destroy(error);
        count = keep_unnamed(lookup->names, pending, count);
    }
    for (uint32_t i = 0; i < count; i++)
        make_up_name(lookup, &pending[i]);
}

void names_update(struct names *names, struct profile *profile, const struct naming *naming)
{
    PK_AUTO_VECTOR PK_VECTOR(struct pending) pending = {0};
    while (names->frames.count < profile->frames.count) {
        const struct frame_row *row = &profile->frames.rows[names->frames.count];
        const struct frame_key *key = &row->key;
        pk_push(&pending,
                (struct pending){{key->offset, row->first_seen, key->code_epoch, key->flags, 0},
                                 profile->modules.count - key->module,
                                 key->module,
                                 names->frames.count,
                                 0,
                                 0});
        pk_push(
            &names->frames,
            (pk_frame){.offset = key->offset,
                       .address = key->flags & PK_FRAME_HAS_ADDRESS ? row->address : key->offset,
                       .code_epoch = key->code_epoch,
                       .module = key->module,
                       .flags = key->flags});
    }
    pk_sort_by_number(&pending, question.offset, NULL);
    pk_sort_by_number(&pending, order, NULL);

    struct module_lookup lookup = {
        .shared = {.size = sizeof(pk_lookup), .flags = naming->flags, .answer = answer},
        .names = names,
        .profile = profile,
        .naming = naming,
    };
    for (uint32_t first = 0, past = 0; first < pending.count; first = past) {
        while (past < pending.count && pending.rows[past].module == pending.rows[first].module)
            past++;
        log_progress("naming addresses", first, pending.count);
        name_module(&lookup, pending.rows + first, past - first);
    }
    pk_vector_clear(&lookup.scratch);
}

void names_deinit(struct names *names)
{
    pk_table_clear(&names->functions);
    pk_vector_clear(&names->lines);
    pk_vector_clear(&names->frames);
}

void names_explain(const struct names *names, const struct profile *profile)
{
    PK_AUTO_FREE struct {
        uint32_t all;
        uint32_t unnamed;
    } *counts = pk_allocate(profile->modules.count, sizeof *counts);
    for (uint32_t frame = 0; frame < names->frames.count; frame++) {
        const pk_function *function = names_innermost(names, frame);
        counts[function->module].all++;
        counts[function->module].unnamed += (function->flags & PK_FUNCTION_UNNAMED) != 0;
    }
    bool all_named = true;
    for (uint32_t id = 0; id < profile->modules.count; id++) {
        if (!counts[id].unnamed)
            continue;
        all_named = false;
        const pk_module *module = modules_get(profile, id);
        const pk_module_identity *identity = &module->identity;
        log_write(PK_LOG_HINT, "%s%s%s: %u of %u addresses have no name", identity->path,
                  identity->build_id_size ? ", build id " : "",
                  pk_hex(identity->build_id, identity->build_id_size).text, counts[id].unnamed,
                  counts[id].all);
        PK_EACH_ROW (const char *, line, module->trail)
            log_write(PK_LOG_HINT, "    %s", *line);
        if (!module->trail.count)
            log_write(PK_LOG_HINT, "    %s",
                      identity->kind == PK_MODULE_UNMAPPED ? "no recorded mapping holds them"
                                                           : "no symbolizer had a file to try");
    }
    if (all_named)
        log_write(PK_LOG_HINT, "every sampled address has a name");
}
