/* Names addresses from the names records of a recording, or of a collector that knows its code. */
#include "base/pool.h"
#include "elf/demangle.h"

#include <profkit/plugin.h>

#define PRIORITY 800

typedef struct range_key {
    uint64_t code_epoch;
    uint64_t offset;
    uint64_t length;
} range_key;

typedef struct stored_range {
    range_key key;
    uint64_t address;
    uint32_t first_symbol;
    uint32_t depth;
    bool mangled;   /* it is from a symbol table, whose names may be */
    uint8_t detail; /* see detail_of */
} stored_range;

/* Many recordings of one program repeat its names, so they are kept in a table. */
typedef PK_TABLE(stored_range) module_names;

typedef struct embedded {
    PK_VECTOR(module_names) modules; /* by id */
    PK_VECTOR(pk_symbol) symbols;
    pk_pool texts;
} embedded;

/* 0 for an address alone, 1 with its function's bounds, and 2 with a name too. */
static uint8_t detail_of(pk_array chain)
{
    const char *name = chain.count ? PK_ROW(pk_symbol, chain, chain.count - 1)->name : NULL;
    return name && *name ? 2 : chain.count > 0;
}

static void add_range(embedded *self, module_names *names, const pk_named_range *range,
                      bool mangled)
{
    range_key key = {range->code_epoch, range->offset,
                     PK_MIN(range->length, UINT64_MAX - range->offset)};
    stored_range *known = pk_table_put(names, &key, NULL);
    /* Of several recordings, the first that knows the most about an address counts. */
    if (known->depth && known->detail >= detail_of(range->symbols))
        return;
    *known =
        (stored_range){key,     range->address,           self->symbols.count, range->symbols.count,
                       mangled, detail_of(range->symbols)};
    PK_EACH_ROW (pk_symbol, symbol, range->symbols) {
        pk_symbol *copy = pk_push(&self->symbols, *symbol);
        copy->name = pk_intern(&self->texts, symbol->name ? symbol->name : "");
        copy->linkage_name = pk_intern(&self->texts, symbol->linkage_name);
        copy->file = pk_intern(&self->texts, symbol->file);
    }
}

static pk_error *listen_for_names(void *instance, pk_array batch)
{
    embedded *self = instance;
    for (uint32_t i = 0; i < batch.count; i++) {
        const pk_names_record *names = (const pk_names_record *)pk_batch_record(batch, i);
        if (names->header.kind != PK_RECORD_NAMES || names->module == PK_NONE)
            continue;
        pk_fill(&self->modules, names->module + 1);
        PK_EACH_ROW (pk_named_range, range, names->ranges)
            add_range(self, &self->modules.rows[names->module], range,
                      names->header.flags & PK_NAMES_SYMBOL_TABLE);
    }
    return NULL;
}

/* A row of the index of one module. */
typedef struct entry {
    const stored_range *range;
    /* The nearest earlier entry that ends later than this one: the next to try if this fails. */
    const struct entry *enclosing;
} entry;

static uint64_t end_of(const entry *row)
{
    return row->range->key.offset + row->range->key.length;
}

/* Of ranges that start together the shortest comes last, where a search meets it first. */
static int by_start(const void *first, const void *second)
{
    const range_key *a = &((const entry *)first)->range->key;
    const range_key *b = &((const entry *)second)->range->key;
    if (a->code_epoch != b->code_epoch)
        return PK_COMPARE(a->code_epoch, b->code_epoch);
    return a->offset != b->offset ? PK_COMPARE(a->offset, b->offset)
                                  : PK_COMPARE(b->length, a->length);
}

static entry *make_index(const module_names *names)
{
    entry *index = pk_allocate(names->count, sizeof *index);
    for (uint32_t i = 0; i < names->count; i++)
        index[i].range = &names->rows[i];
    qsort(index, names->count, sizeof *index, by_start);
    for (uint32_t i = 1; i < names->count; i++) {
        if (index[i - 1].range->key.code_epoch != index[i].range->key.code_epoch)
            continue;
        const entry *earlier = &index[i - 1];
        while (earlier && end_of(earlier) <= end_of(&index[i]))
            earlier = earlier->enclosing;
        index[i].enclosing = earlier;
    }
    return index;
}

/* The innermost range that holds the address. */
static const stored_range *find(const entry *index, uint32_t count, const pk_question *question)
{
    stored_range wanted = {.key = {question->code_epoch, question->offset, 0}};
    entry probe = {.range = &wanted};
    uint32_t after = 0;
    for (uint32_t high = count; after < high;) {
        uint32_t middle = after + (high - after) / 2;
        if (by_start(&index[middle], &probe) <= 0)
            after = middle + 1;
        else
            high = middle;
    }
    const entry *row = after ? &index[after - 1] : NULL;
    if (!row || row->range->key.code_epoch != question->code_epoch)
        return NULL;
    while (row && end_of(row) <= question->offset)
        row = row->enclosing;
    return row ? row->range : NULL;
}

static void answer(const embedded *self, const pk_lookup *lookup, uint32_t question,
                   const stored_range *range, pk_scratch *scratch)
{
    uint64_t offset = PK_ROW(pk_question, lookup->questions, question)->offset;
    pk_array chain = {NULL, range->depth, sizeof(pk_symbol)};
    pk_symbol outermost;
    if (range->depth)
        chain.rows = &self->symbols.rows[range->first_symbol];
    if (range->depth && (range->mangled || !(lookup->flags & PK_LOOKUP_LINES))) {
        outermost = *PK_ROW(pk_symbol, chain, range->depth - 1);
        outermost.file = NULL;
        outermost.line = 0;
        if (range->mangled && !outermost.linkage_name) {
            outermost.linkage_name = outermost.name;
            outermost.name = pk_demangle(outermost.name, scratch);
        }
        chain = (pk_array){&outermost, 1, sizeof outermost};
    }
    lookup->answer(lookup, question, range->address + (offset - range->key.offset), chain);
}

static pk_error *symbolize(void *instance, const pk_lookup *lookup)
{
    const embedded *self = instance;
    uint32_t module = lookup->module->id;
    if (module >= self->modules.count || self->modules.rows[module].count == 0)
        return NULL;
    const module_names *names = &self->modules.rows[module];
    PK_AUTO_FREE entry *index = make_index(names);
    PK_AUTO_VECTOR pk_scratch scratch = {0};
    for (uint32_t i = 0; i < lookup->questions.count; i++) {
        const stored_range *range =
            find(index, names->count, PK_ROW(pk_question, lookup->questions, i));
        if (range)
            answer(self, lookup, i, range, &scratch);
    }
    return NULL;
}

static pk_error *create(const pk_host *host, void **self)
{
    (void)host;
    *self = PK_NEW(embedded);
    return NULL;
}

static void destroy(void *instance)
{
    embedded *self = instance;
    PK_EACH (names, &self->modules)
        pk_table_clear(names);
    pk_vector_clear(&self->modules);
    pk_vector_clear(&self->symbols);
    pk_pool_clear(&self->texts);
    free(self);
}

static const pk_listener listener = {.size = sizeof listener, .records = listen_for_names};
static const pk_extension extensions[] = {{PK_LISTENER, &listener}};
static const pk_symbolizer symbolizer = {.size = sizeof symbolizer, .symbolize = symbolize};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_SYMBOLIZER,
    .priority = PRIORITY,
    .name = "embedded",
    .summary = "The names that a recording carries",
    .extensions = PK_ARRAY(extensions),
    .create = create,
    .destroy = destroy,
    .symbolizer = &symbolizer,
};
