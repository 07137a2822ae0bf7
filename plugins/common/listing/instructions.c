/* The rows that come from machine code. */
#include "listing/disassembler.h"
#include "listing/making.h"

#include "base/sort.h"

struct instruction {
    struct listing_row row;
    uint64_t target; /* of a call, or of a jump out of the function */
    bool leaves;
    uint32_t position; /* of its row */
};

struct function_code {
    machine_code code;
    PK_VECTOR(struct instruction) instructions;
};

struct address {
    uint64_t value;
};

typedef PK_VECTOR(struct address) address_list;

/* Where samples show that an instruction begins. */
static address_list sampled_addresses(const struct making *making, uint32_t listing)
{
    const pk_report *report = making->set->report;
    address_list addresses = {0};
    for (uint32_t i = 0; i < report->frames.count; i++) {
        const pk_frame *frame = pk_report_frame(report, i);
        if (making->listing_of_frame[i] == listing)
            pk_push(&addresses,
                    (struct address){frame->address + ((frame->flags & PK_FRAME_CALLER) != 0)});
    }
    pk_sort_by_number(&addresses, value, NULL);
    return addresses;
}

static struct instruction *instruction_at(const struct function_code *function, uint64_t address)
{
    uint32_t past = pk_count_up_to(&function->instructions, row.address, address);
    return past ? &function->instructions.rows[past - 1] : NULL;
}

static void mark_targets(struct function_code *function)
{
    PK_EACH (instruction, &function->instructions) {
        struct instruction *target =
            instruction->row.target ? instruction_at(function, instruction->row.target) : NULL;
        if (target) {
            target->row.is_target = true;
            target->row.begins_loop |= target <= instruction;
        }
    }
}

/* No instruction may reach over a sampled address, so data among the code misleads only that far.
 */
static pk_error *decode(const struct making *making, uint32_t index, struct function_code *function)
{
    listing_set *set = making->set;
    const struct listing *listing = &set->listings.rows[index];
    PK_AUTO(disassembler_close) disassembler decoder = {0};
    pk_error *error = code_read(set->host, set->report, listing->frame, &function->code);
    if (error || (error = disassembler_open(&decoder, function->code.machine)))
        return error;
    PK_AUTO_VECTOR address_list known = sampled_addresses(making, index);
    uint64_t start = listing->function->start, length = listing->function->length;
    for (uint64_t at = 0; at < length;) {
        uint32_t next = pk_count_up_to(&known, value, start + at);
        uint64_t end = next < known.count ? PK_MIN(known.rows[next].value - start, length) : length;
        const struct decoded *decoded =
            disassembler_decode(&decoder, function->code.bytes.rows + at, end - at, start + at);
        bool leaves =
            decoded->has_target && (decoded->is_call || decoded->target - start >= length);
        pk_push(&function->instructions,
                (struct instruction){
                    {ROW_INSTRUCTION, pk_intern(&set->texts, decoded->text), .address = start + at,
                     .target = decoded->has_target && !leaves ? decoded->target : 0,
                     .is_callee_sampled = decoded->is_call && !decoded->has_target},
                    decoded->target,
                    leaves,
                    0});
        at += decoded->size;
    }
    mark_targets(function);
    return NULL;
}

static pk_question question_about(const struct listing *listing,
                                  const struct function_code *function, uint64_t address)
{
    return (pk_question){function->code.offset + (address - listing->function->start),
                         function->code.time, .code_epoch = listing->frame->code_epoch};
}

static pk_array chain_at(const code_names *names, const struct listing *listing,
                         const struct function_code *function, uint64_t address)
{
    pk_question question = question_about(listing, function, address);
    return code_names_chain(names, question.offset, question.time);
}

static const pk_symbol *outermost(pk_array chain)
{
    return PK_ROW(pk_symbol, chain, chain.count - 1);
}

static bool is_same_line(const pk_symbol *a, const pk_symbol *b)
{
    return a->file == b->file && a->line == b->line && a->name == b->name;
}

/* Says where the code comes from, as far as that differs from the instruction before. */
static void add_headings(struct making *making, struct listing *listing, pk_array chain,
                         pk_array previous)
{
    if (!chain.count || !outermost(chain)->file || !outermost(chain)->line)
        return;
    const pk_symbol *outer = outermost(chain), *inner = chain.rows;
    bool has_moved = !previous.count || !is_same_line(outer, outermost(previous));
    if (has_moved || (chain.count == 1 && previous.count > 1))
        pk_push(&listing->rows, sources_row(making, listing, outer->file, outer->line));
    if (chain.count == 1 || (!has_moved && is_same_line(inner, previous.rows)))
        return;
    struct listing_row row = inner->file && inner->line
                                 ? sources_row(making, listing, inner->file, inner->line)
                                 : (struct listing_row){0};
    row.kind = ROW_INLINED;
    row.function = pk_intern(&making->set->texts, inner->name);
    row.through = chain.count > 2 ? pk_intern(&making->set->texts, outer[-1].name) : NULL;
    pk_push(&listing->rows, row);
}

static void add_rows(struct making *making, uint32_t index, struct function_code *function,
                     const code_names *names)
{
    const pk_report *report = making->set->report;
    struct listing *listing = &making->set->listings.rows[index];
    pk_array previous = {0};
    PK_EACH (instruction, &function->instructions) {
        struct listing_row *row = &instruction->row;
        pk_array chain = chain_at(names, listing, function, row->address);
        add_headings(making, listing, chain, row->begins_loop ? (pk_array){0} : previous);
        previous = chain;
        if (chain.count) {
            row->file = pk_intern(&making->set->texts, PK_ROW(pk_symbol, chain, 0)->file);
            row->line = PK_ROW(pk_symbol, chain, 0)->line;
        }
        pk_array called = instruction->leaves
                              ? chain_at(names, listing, function, instruction->target)
                              : (pk_array){0};
        if (called.count)
            row->callee = pk_intern(&making->set->texts, outermost(called)->name);
        instruction->position = listing->rows.count;
        pk_push(&listing->rows, *row);
    }
    listing->has_instructions = true;
    for (uint32_t i = 0; i < report->frames.count; i++)
        if (making->listing_of_frame[i] == index)
            making->row_of_frame[i] =
                instruction_at(function, pk_report_frame(report, i)->address)->position;
}

/* The symbolizers are asked once for the whole module, since each time they must read its files. */
void instructions_add(struct making *making, uint32_t module)
{
    listing_set *set = making->set;
    PK_AUTO_FREE struct function_code *functions =
        pk_allocate(set->listings.count, sizeof *functions);
    PK_AUTO(code_names_clear) code_names names = {0};
    for (uint32_t i = 0; i < set->listings.count; i++) {
        struct listing *listing = &set->listings.rows[i];
        if (listing->frame->module != module || !code_is_native(set->report, listing->frame))
            continue;
        pk_error *error = decode(making, i, &functions[i]);
        listing->problem = error ? pk_intern(&set->texts, error->message) : NULL;
        pk_error_destroy(error);
        PK_EACH (instruction, &functions[i].instructions) {
            pk_push(&names.questions,
                    question_about(listing, &functions[i], instruction->row.address));
            if (instruction->leaves)
                pk_push(&names.questions,
                        question_about(listing, &functions[i], instruction->target));
        }
    }
    code_names_ask(&names, set->host, pk_report_module(set->report, module));
    for (uint32_t i = 0; i < set->listings.count; i++) {
        if (functions[i].instructions.count)
            add_rows(making, i, &functions[i], &names);
        pk_vector_clear(&functions[i].instructions);
        pk_vector_clear(&functions[i].code.bytes);
    }
}
