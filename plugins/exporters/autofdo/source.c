#include "source.h"

#include "base/text.h"
#include "symbolize/units.h"

enum {
    OFFSET_MASK = 0xffff,
    FLOW_SENSITIVE_BASE_MASK = 0xff
};

/* The entries that an instruction went to. */
typedef struct placement {
    uint32_t function; /* the outermost; PK_NONE if it has none */
    uint32_t line;     /* or PK_NONE */
} placement;

typedef struct attributor {
    const program *target;
    const counts *counted;
    profile *tree;
    attribution *result;
    placement *placements; /* by instruction */
    PK_TABLE(struct {
        uint32_t key; /* the entry of a function */
        const function *symbol;
    })
    symbols;
    pk_scratch name;
} attributor;

typedef struct discriminator {
    uint32_t base;
    uint32_t copies; /* how many turns of the source's loop one run of the instruction is */
} discriminator;

/* Takes one of the numbers that clang packs into a discriminator, in 1, 7 or 14 bits each. */
static uint32_t take_component(uint32_t *packed)
{
    uint32_t bits = *packed, low = bits >> 1 & 0x1f;
    bool is_zero = bits & 1, is_long = bits & 0x40;
    *packed >>= is_zero ? 1 : is_long ? 14 : 7;
    return is_zero ? 0 : is_long ? (bits >> 7 & 0x7f) << 5 | low : low;
}

static discriminator discriminator_of(const attributor *self, inline_chain chain, uint32_t depth)
{
    uint32_t packed = chain.discriminators[depth];
    /* gcc numbers a line's blocks in a way of its own, so clang would match the wrong ones. */
    if (chain.producer && pk_starts_with(chain.producer, "GNU "))
        return (discriminator){0, 1};
    if (self->target->symbols.has_fs_discriminators)
        return (discriminator){packed & FLOW_SENSITIVE_BASE_MASK, 1};
    uint32_t base = take_component(&packed), copies = take_component(&packed);
    return (discriminator){base, PK_MAX(copies, 1)};
}

static location location_of(const attributor *self, inline_chain chain, uint32_t depth)
{
    const pk_symbol *symbol = &chain.symbols[depth];
    return (location){(symbol->line - symbol->start_line) & OFFSET_MASK,
                      discriminator_of(self, chain, depth).base};
}

/*
 * DWARF names the function itself, where a symbol may be an alias or have a clone's suffix. But gcc
 * leaves out the linkage names of C++ that is private to a unit. `symbol` is NULL if it is inlined.
 */
static const char *name_of(attributor *self, const pk_symbol *described, const function *symbol)
{
    if (described->linkage_name)
        return described->linkage_name;
    if (!symbol ||
        (described->name && !pk_starts_with(symbol->name, "_Z") && !strstr(described->name, "::")))
        return described->name;
    self->name.count = 0;
    return pk_text_append(&self->name, "%.*s", (int)strcspn(symbol->name, "."), symbol->name);
}

/* A function's clones and parts have symbols of other names, so they are no homonyms. */
static void look_for_homonym(attributor *self, uint32_t outermost, const function *symbol)
{
    if (strchr(symbol->name, '.'))
        return;
    bool added;
    const function **first = &pk_table_put(&self->symbols, &outermost, &added)->symbol;
    if (added)
        *first = symbol;
    else if (*first != symbol)
        self->result->homonym = symbol->name;
}

static void add_instruction(void *asker, const query *subject, inline_chain chain)
{
    attributor *self = asker;
    /* Offsets count from the start line, which plain -gline-tables-only leaves out. */
    if (!chain.count || !chain.symbols[chain.count - 1].start_line)
        return;
    const instruction_count *counted = &self->counted->instructions.rows[subject->question];
    const function *symbol = &self->target->symbols.functions.rows[subject->function];
    placement *place = &self->placements[subject->question];
    uint64_t turns = counted->count * discriminator_of(self, chain, 0).copies;
    /* clang's thresholds are tuned to LLVM's own totals, which count each byte of a range. */
    uint64_t total = self->counted->from_edges ? counted->count * counted->size : turns;
    entry_key key = {.parent = PK_NONE, .kind = ENTRY_FUNCTION};
    for (uint32_t depth = chain.count; depth--;) {
        bool outermost = key.parent == PK_NONE;
        key.name = name_of(self, &chain.symbols[depth], outermost ? symbol : NULL);
        if (!*key.name)
            break;
        key.parent = profile_entry(self->tree, key);
        key.at = location_of(self, chain, depth);
        self->tree->entries.rows[key.parent].count += total;
        if (outermost) {
            place->function = key.parent;
            look_for_homonym(self, key.parent, symbol);
        }
    }
    /* Line 0 is code that the compiler made up, or merged from several lines. */
    if (!*key.name || !chain.symbols[0].line)
        return;
    place->line = profile_entry(self->tree, (entry_key){key.parent, ENTRY_LINE, key.at, NULL});
    /* A line ran as often as its busiest instruction, however many it has. */
    entry *line = &self->tree->entries.rows[place->line];
    line->count = PK_MAX(line->count, turns);
}

static placement placement_of(const attributor *self, uint64_t address)
{
    const instruction_count *found = pk_table_find(&self->counted->instructions, &address);
    return found ? self->placements[found - self->counted->instructions.rows]
                 : (placement){PK_NONE, PK_NONE};
}

static void add_call(const attributor *self, const call_count *call)
{
    uint32_t callee = placement_of(self, call->to).function;
    uint32_t line = placement_of(self, call->from).line;
    if (callee == PK_NONE)
        return;
    profile *tree = self->tree;
    tree->entries.rows[callee].head += call->count;
    if (line == PK_NONE)
        return;
    uint32_t target = profile_entry(
        tree, (entry_key){line, ENTRY_TARGET, .name = tree->entries.rows[callee].key.name});
    tree->entries.rows[target].count += call->count;
}

pk_error *source_attribute(const program *target, const counts *counted, profile *tree,
                           attribution *result)
{
    uint32_t count = counted->instructions.count;
    PK_AUTO_FREE placement *placements = pk_allocate(count, sizeof *placements);
    attributor self = {target, counted, tree, result, .placements = placements};
    query_list list = {add_instruction, &self, .wants_discriminators = true};
    for (uint32_t i = 0; i < count; i++) {
        uint64_t address = counted->instructions.rows[i].key;
        const function *symbol = symbols_find(&target->symbols, address);
        placements[i] = (placement){PK_NONE, PK_NONE};
        if (symbol)
            pk_push(&list.queries, (query){.address = address,
                                           .question = i,
                                           .function = symbol - target->symbols.functions.rows,
                                           .scope = PK_NONE});
    }
    queries_prepare(&list, target->file.elf);
    pk_error *error = units_answer(&target->search, target->dwarf, &list);

    PK_EACH (call, &counted->calls)
        add_call(&self, call);
    for (uint32_t i = 0; i < count; i++)
        *(placements[i].function == PK_NONE ? &result->left_out : &result->placed) +=
            counted->instructions.rows[i].count;
    pk_vector_clear(&list.queries);
    pk_table_clear(&self.symbols);
    pk_vector_clear(&self.name);
    return error;
}
