#include "report/names.h"

#include "base/sort.h"
#include "model/modules.h"
#include "report/stable_name.h"
#include "support/log.h"
#include "support/sized.h"

#include <inttypes.h>

/* Compilers reach a few hundred. */
enum {
    INLINE_DEPTH_LIMIT = 1024
};

struct pending {
    pk_question question; /* first, so that these rows are lent as questions */
    /* Later modules go first, so that a symbolizer can read the kernel's symbols meanwhile. */
    uint64_t turn;
    uint32_t module;
    uint32_t frame;
};

struct asking {
    pk_lookup lookup; /* first: an answer finds the rest from it */
    struct names *names;
    struct profile *profile;
    const struct naming *naming;
    pk_scratch scratch;
};

static void add_line(struct asking *asking, pk_frame *frame, const pk_symbol *symbol,
                     uint32_t flags)
{
    struct profile *profile = asking->profile;
    const char *name = symbol->name;
    if (asking->naming->across_builds && !(flags & PK_FUNCTION_UNNAMED))
        name = stable_name(name, &asking->scratch);
    pk_function function = {
        .name = profile_text(profile, name),
        .module = frame->module,
        .flags = flags,
    };
    function.linkage_name =
        symbol->linkage_name ? profile_text(profile, symbol->linkage_name) : function.name;
    if (!(flags & PK_FUNCTION_INLINED)) {
        function.start = symbol->start;
        function.length = symbol->length;
        function.binding = symbol->binding;
        function.local_rank = symbol->local_rank;
    }
    if (frame->line_count++ == 0)
        frame->first_line = asking->names->lines.count;
    pk_push(&asking->names->lines,
            (pk_line){
                .file = symbol->file && *symbol->file ? profile_text(profile, symbol->file) : NULL,
                .line = symbol->line,
                .function = pk_table_intern(&asking->names->functions, &function, NULL),
            });
}

static void answer(const pk_lookup *lookup, uint32_t question, uint64_t address, pk_array symbols)
{
    struct asking *asking = (struct asking *)lookup;
    if (question >= lookup->questions.count)
        return;
    uint32_t index = PK_ROW(struct pending, lookup->questions, question)->frame;
    pk_frame *frame = &asking->names->frames.rows[index];
    if (frame->line_count)
        return;
    frame->address = address;
    frame->flags |= PK_FRAME_HAS_ADDRESS;
    uint32_t skipped = symbols.count - PK_MIN(symbols.count, INLINE_DEPTH_LIMIT);
    if (skipped)
        profile_log(asking->profile, PK_LOG_WARNING,
                    "%s: where over %d functions are inlined into each other, the innermost are "
                    "left out",
                    lookup->module->name, INLINE_DEPTH_LIMIT);
    for (uint32_t i = skipped; i < symbols.count; i++) {
        pk_symbol symbol;
        COPY_ROW(&symbol, symbols, i);
        if (symbol.name && *symbol.name)
            add_line(asking, frame, &symbol, i + 1 < symbols.count ? PK_FUNCTION_INLINED : 0);
    }
}

static void make_up_name(struct asking *asking, pk_frame *frame)
{
    const pk_module *module = modules_get(asking->profile, frame->module);
    if (module->identity.kind == PK_MODULE_MARKER) {
        pk_symbol marker = {.name = frame->offset ? "[truncated]" : "[no stack]"};
        add_line(asking, frame, &marker, PK_FUNCTION_MARKER);
        return;
    }
    PK_AUTO_FREE char *name = pk_format("%s+0x%" PRIx64, module->name, frame->offset);
    add_line(asking, frame, &(pk_symbol){.name = name, .start = frame->address},
             PK_FUNCTION_UNNAMED);
}

static void name_module(struct asking *asking, struct pending *pending, uint32_t count)
{
    pk_frame *frames = asking->names->frames.rows;
    const pk_module *module = asking->lookup.module = modules_get(asking->profile, pending->module);
    uint32_t kind = module->identity.kind;
    PK_EACH_ROW (struct namer, namer, asking->naming->namers) {
        if (!count || kind == PK_MODULE_MARKER || kind == PK_MODULE_UNMAPPED)
            break;
        asking->lookup.questions = (pk_array){pending, count, sizeof *pending};
        pk_error *error = namer->symbolize(namer->self, &asking->lookup);
        if (error)
            profile_log(asking->profile, PK_LOG_WARNING, "symbolizer %s: %s", namer->name,
                        error->message);
        pk_error_destroy(error);
        uint32_t left = 0;
        for (uint32_t i = 0; i < count; i++)
            if (!frames[pending[i].frame].line_count)
                pending[left++] = pending[i];
        count = left;
    }
    for (uint32_t i = 0; i < count; i++)
        make_up_name(asking, &frames[pending[i].frame]);
}

static void count_unnamed(const struct names *names, struct profile *profile)
{
    PK_EACH (row, &profile->tree.weights) {
        uint32_t leaf = profile->tree.nodes.rows[row->stack].frame;
        if (names_innermost(names, leaf)->flags & PK_FUNCTION_UNNAMED)
            profile->events.rows[row->event].unnamed += row->samples;
    }
}

void names_build(struct names *names, struct profile *profile, const struct naming *naming)
{
    PK_AUTO_VECTOR PK_VECTOR(struct pending) pending = {0};
    PK_EACH (row, &profile->frames) {
        const struct frame_key *key = &row->key;
        pk_push(&pending, (struct pending){{key->offset, row->first_seen, key->code_epoch},
                                           profile->modules.count - key->module,
                                           key->module,
                                           names->frames.count});
        pk_push(&names->frames, (pk_frame){.offset = key->offset,
                                           .address = key->offset,
                                           .code_epoch = key->code_epoch,
                                           .module = key->module,
                                           .flags = key->flags});
    }
    pk_sort_by_number(&pending, question.offset, NULL);
    pk_sort_by_number(&pending, turn, NULL);

    struct asking asking = {
        .lookup = {.size = sizeof(pk_lookup),
                   .flags = naming->want_lines ? PK_LOOKUP_LINES : 0,
                   .answer = answer},
        .names = names,
        .profile = profile,
        .naming = naming,
    };
    for (uint32_t first = 0, past = 0; first < pending.count; first = past) {
        while (past < pending.count && pending.rows[past].module == pending.rows[first].module)
            past++;
        log_progress("naming addresses", first, pending.count);
        name_module(&asking, pending.rows + first, past - first);
    }
    pk_vector_clear(&asking.scratch);
    count_unnamed(names, profile);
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
