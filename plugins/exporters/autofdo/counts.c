#include "counts.h"

#include "base/pool.h"
#include "base/sort.h"

/* At an address, the number of ranges that run through the code rises or falls. */
typedef struct step {
    uint64_t address;
    uint64_t change; /* modulo 2^64 */
} step;

typedef PK_VECTOR(step) step_list;

/* The length of the name of the function that a symbol is, or is a part of. */
static size_t owner_length(const function *symbol)
{
    static const char *const part_marks[] = {".cold", ".part.", ".__part.", ".eh"};
    size_t length = strlen(symbol->name);
    for (size_t i = 0; i < PK_COUNT_OF(part_marks); i++) {
        const char *mark = strstr(symbol->name, part_marks[i]);
        length = mark ? PK_MIN(length, (size_t)(mark - symbol->name)) : length;
    }
    return length;
}

static bool is_part(const function *symbol)
{
    return symbol->name[owner_length(symbol)];
}

static bool is_jump(const struct instruction *instruction)
{
    return instruction->flow == FLOW_JUMP || instruction->flow == FLOW_BRANCH;
}

static instruction_count *instruction_at(counts *counted, uint64_t address)
{
    return pk_table_put(&counted->instructions, &address, NULL);
}

static void add_call(counts *counted, call_count call)
{
    pk_push(&counted->calls, call);
    instruction_at(counted, call.to);
    if (call.from)
        instruction_at(counted, call.from);
}

/* Marks the parts of the marked functions too: a cold part seldom has a range of its own. */
static void mark_parts(const symbol_table *symbols, bool *ran)
{
    PK_AUTO(pk_pool_clear) pk_pool names = {0};
    const function *all = symbols->functions.rows;
    for (uint32_t i = 0; i < symbols->functions.count; i++)
        if (ran[i])
            pk_pool_number(&names, all[i].name, owner_length(&all[i]));
    uint32_t marked = names.texts.count;
    for (uint32_t i = 0; i < symbols->functions.count; i++)
        if (is_part(&all[i]))
            ran[i] |= pk_pool_number(&names, all[i].name, owner_length(&all[i])) < marked;
}

/*
 * Counts every instruction of the functions that ran, even with 0. The compiler takes that for
 * cold code, whereas it guesses at a line that is missing.
 */
static void add_functions(counts *counted, const program *target, bool *ran, const step_list *steps)
{
    mark_parts(&target->symbols, ran);
    uint64_t address = 0, count = 0;
    uint32_t next = 0;
    for (uint32_t i = 0; i < target->symbols.functions.count; i++) {
        const function *symbol = &target->symbols.functions.rows[i];
        address = PK_MAX(address, symbol->start);
        while (ran[i] && address < symbol->end && program_holds(target, address)) {
            for (; next < steps->count && steps->rows[next].address <= address; next++)
                count += steps->rows[next].change;
            uint64_t size = program_instruction(target, address).size;
            /* Data among the code misleads the decoder, but a step is at an instruction. */
            if (next < steps->count)
                size = PK_MIN(size, steps->rows[next].address - address);
            instruction_count *instruction = instruction_at(counted, address);
            instruction->count += count;
            instruction->size = size;
            address += size;
        }
    }
}

/* ---- Branches ---- */

/* Tail calls count, but a loop that starts at the first instruction does not. */
static bool is_call(const program *target, uint64_t from, uint64_t to)
{
    const function *callee = symbols_find(&target->symbols, to);
    if (!callee || callee->start != to || is_part(callee))
        return false;
    if (symbols_find(&target->symbols, from) != callee)
        return true;
    struct instruction branch = program_instruction(target, from);
    return !is_jump(&branch);
}

void counts_add_edges(counts *counted, const program *target)
{
    const pk_report *report = target->file.report;
    const symbol_table *symbols = &target->symbols;
    PK_AUTO_FREE bool *ran = pk_allocate(symbols->functions.count, sizeof *ran);
    PK_AUTO_VECTOR step_list steps = {0};
    PK_EACH_ROW (pk_edge, range, report->ranges) {
        uint64_t from, to;
        if (range->event != report->main_event ||
            !pk_binary_range(&target->file, range, &from, &to))
            continue;
        const function *holder = symbols_find(symbols, from);
        if (!holder || symbols_find(symbols, to) != holder)
            continue;
        ran[holder - symbols->functions.rows] = true;
        pk_push(&steps, (step){from, range->count});
        pk_push(&steps, (step){to + program_instruction(target, to).size, -range->count});
    }
    if (!steps.count)
        return;
    counted->from_edges = true;
    pk_sort_by_number(&steps, address, NULL);
    add_functions(counted, target, ran, &steps);

    PK_EACH_ROW (pk_edge, branch, report->branches) {
        uint64_t from = pk_binary_address(&target->file, branch->from);
        uint64_t to = pk_binary_address(&target->file, branch->to);
        if (branch->event != report->main_event || (!from && !to))
            continue;
        counted->taken += branch->count;
        if (is_call(target, from, to))
            add_call(counted, (call_count){from, to, branch->count});
    }
}

/* ---- Samples ---- */

/* The end of the code that runs once in each call: up to the first jump, or target of one. */
static uint64_t entry_block_end(const program *target, const function *symbol)
{
    uint64_t end = symbol->end;
    uint64_t address = symbol->start;
    while (address < symbol->end && program_holds(target, address)) {
        struct instruction next = program_instruction(target, address);
        uint64_t goal = address + (uint64_t)next.distance;
        address += next.size;
        if (is_jump(&next) && goal >= symbol->start)
            end = PK_MIN(end, goal);
        if (is_jump(&next) || next.flow == FLOW_RETURN || next.flow == FLOW_UNKNOWN)
            end = PK_MIN(end, address);
    }
    return end;
}

/*
 * The compiler scales all blocks of a function by its entry count, so with 0 the hottest looks
 * cold. Samples hold no calls; the count of the entry block stands in, on the scale of the rest.
 */
static void estimate_calls(counts *counted, const program *target)
{
    PK_AUTO_TABLE PK_TABLE(struct {
        uint64_t key; /* the function's start */
        uint64_t end;
        uint64_t count;
    }) blocks = {0};
    PK_EACH (sampled, &counted->instructions) {
        const function *symbol = symbols_find(&target->symbols, sampled->key);
        if (!symbol || is_part(symbol))
            continue;
        bool added;
        __auto_type block = pk_table_put(&blocks, &symbol->start, &added);
        if (added)
            block->end = entry_block_end(target, symbol);
        if (sampled->key < block->end)
            block->count = PK_MAX(block->count, sampled->count);
    }
    PK_EACH (block, &blocks)
        if (block->count)
            add_call(counted, (call_count){.to = block->key, .count = block->count});
}

void counts_add_samples(counts *counted, const program *target)
{
    const pk_report *report = target->file.report;
    PK_EACH_ROW (pk_weight, weight, report->weights) {
        uint64_t address =
            pk_binary_address(&target->file, pk_report_node(report, weight->stack)->frame);
        if (weight->event == report->main_event && address && weight->weight) {
            instruction_at(counted, address)->count += weight->weight;
            counted->taken += weight->samples;
        }
    }
    const symbol_table *symbols = &target->symbols;
    PK_AUTO_FREE bool *ran = pk_allocate(symbols->functions.count, sizeof *ran);
    PK_EACH (sampled, &counted->instructions) {
        /* By weight, so that recordings at different frequencies can be merged. */
        sampled->count =
            pk_count_of_weight(pk_report_event(report, report->main_event), sampled->count);
        const function *holder = symbols_find(symbols, sampled->key);
        if (holder)
            ran[holder - symbols->functions.rows] = true;
    }
    estimate_calls(counted, target);
    add_functions(counted, target, ran, &(step_list){0});
}

void counts_clear(counts *counted)
{
    pk_table_clear(&counted->instructions);
    pk_vector_clear(&counted->calls);
}
