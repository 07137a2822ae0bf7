#include "code/code.h"

#include "base/sized.h"
#include "base/sort.h"
#include "source/text.h"

enum {
    LONGEST_FUNCTION = 4 << 20
};

bool code_is_native(const pk_report *report, const pk_frame *frame)
{
    const pk_function *function = pk_frame_function(report, frame);
    return !(frame->flags & (PK_FRAME_INTERPRETED | PK_FRAME_JIT | PK_FRAME_SYNTHETIC)) &&
           pk_report_module(report, frame->module)->identity.kind != PK_MODULE_SYMBOLIC &&
           frame->address - function->start < function->length;
}

pk_error *code_read(const pk_host *host, const pk_report *report, const pk_frame *frame,
                    machine_code *code)
{
    const pk_function *function = pk_frame_function(report, frame);
    const pk_module *module = pk_report_module(report, frame->module);
    if (function->length > LONGEST_FUNCTION)
        return pk_fail("it is longer than the limit of %s", pk_byte_size(LONGEST_FUNCTION).text);
    pk_fill(&code->bytes, function->length);
    pk_code_request request = {.size = sizeof request,
                               .module = module,
                               .linkage_name = function->linkage_name,
                               .offset = frame->offset - (frame->address - function->start),
                               .length = function->length,
                               .code_epoch = frame->code_epoch,
                               .bytes = code->bytes.rows,
                               .recorded_at = module_recorded_at(report, module)};
    pk_error *reason = NULL;
    pk_symbolizer_instance symbolizer;
    for (uint32_t i = 0; !request.machine && (symbolizer = host->symbolizer(host, i)).calls; i++) {
        pk_error *error = symbolizer.calls->read_code
                              ? symbolizer.calls->read_code(symbolizer.self, &request)
                              : NULL;
        if (reason)
            pk_error_destroy(error);
        else
            reason = error;
    }
    if (!request.machine)
        return reason ? reason : pk_fail("no symbolizer can read the code of %s", module->name);
    pk_error_destroy(reason);
    *code = (machine_code){code->bytes, request.machine, request.offset, request.time};
    return NULL;
}

struct open_lookup {
    pk_lookup shared; /* first: an answer finds the rest from it */
    code_names *names;
    const uint32_t *indexes; /* of its questions, among all */
};

static void take_answer(const pk_lookup *shared, uint32_t question, uint64_t address,
                        pk_array symbols)
{
    (void)address;
    const struct open_lookup *lookup = (const struct open_lookup *)shared;
    code_names *names = lookup->names;
    if (question >= shared->questions.count)
        return;
    pk_symbol *chain = pk_arena_allocate(&names->arena, symbols.count * sizeof *chain);
    for (uint32_t i = 0; i < symbols.count; i++) {
        PK_COPY_ROW(&chain[i], symbols, i);
        if (!chain[i].name || !*chain[i].name)
            return;
        chain[i].name = pk_intern(&names->texts, chain[i].name);
        chain[i].file =
            chain[i].file && *chain[i].file ? pk_intern(&names->texts, chain[i].file) : NULL;
        chain[i].linkage_name = NULL;
    }
    /* A recording's own names may lack the lines that a later symbolizer has. */
    pk_array *known = &names->chains.rows[lookup->indexes[question]];
    if (symbols.count && (!known->count || chain->line))
        *known = (pk_array){chain, symbols.count, sizeof *chain};
}

void code_names_ask(code_names *names, const pk_host *host, const pk_module *module)
{
    pk_sort_by_number(&names->questions, offset, NULL);
    pk_fill(&names->chains, names->questions.count);
    pk_symbolizer_instance symbolizer;
    for (uint32_t next = 0; (symbolizer = host->symbolizer(host, next)).calls; next++) {
        PK_AUTO_VECTOR PK_VECTOR(pk_question) open = {0};
        PK_AUTO_VECTOR pk_indexes indexes = {0};
        for (uint32_t i = 0; i < names->questions.count; i++) {
            pk_array chain = names->chains.rows[i];
            if (!chain.count || !PK_ROW(pk_symbol, chain, 0)->line) {
                pk_push(&open, names->questions.rows[i]);
                pk_push(&indexes, i);
            }
        }
        struct open_lookup lookup = {
            {sizeof(pk_lookup), PK_LOOKUP_LINES, module, PK_ARRAY_OF(&open), take_answer},
            names,
            indexes.rows};
        if (open.count && symbolizer.calls->symbolize)
            pk_error_destroy(symbolizer.calls->symbolize(symbolizer.self, &lookup.shared));
    }
}

pk_array code_names_chain(const code_names *names, uint64_t offset, uint64_t time)
{
    for (uint32_t i = pk_count_below(&names->questions, offset, offset);
         i < names->chains.count && names->questions.rows[i].offset == offset; i++)
        if (names->questions.rows[i].time == time)
            return names->chains.rows[i];
    return (pk_array){0};
}

void code_names_clear(code_names *names)
{
    pk_vector_clear(&names->questions);
    pk_vector_clear(&names->chains);
    pk_arena_clear(&names->arena);
    pk_pool_clear(&names->texts);
}
