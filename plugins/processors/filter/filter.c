/* Processor `filter`: keeps, drops and shortens stacks by the names of their functions. */
#include "ownership/ownership.h"

#include <profkit/plugin.h>

/* The options that take patterns are the first of OPTIONS, in this order. */
enum {
    FOCUS,
    IGNORE,
    HIDE,
    PRUNE,
    PATTERN_OPTIONS
};

/* clang-format off */
static const pk_option OPTIONS[] = {
    {.name = "focus", .type = PK_OPTION_TEXTS,
     .help = "Only stacks with a function that matches this regular expression"},
    {.name = "ignore", .type = PK_OPTION_TEXTS,
     .help = "Leave out stacks with a function that matches this regular expression"},
    {.name = "hide", .type = PK_OPTION_TEXTS,
     .help = "Take matching functions out of stacks; their own weight goes to their callers"},
    {.name = "prune", .type = PK_OPTION_TEXTS,
     .help = "Take out what matching functions call; they get its weight"},
    {.name = "collapse-recursion", .type = PK_OPTION_BOOL,
     .help = "Show each function once in a stack, without the calls that led back to it"},
    {.name = "charge-named", .type = PK_OPTION_BOOL,
     .help = "Charge each sample to its nearest frame of named user or JIT code"},
    {.name = "charge-own", .type = PK_OPTION_BOOL,
     .help = "Charge each sample to its nearest frame of your own code, not of a library"},
};
/* clang-format on */

struct filter {
    const pk_host *host;
    PK_VECTOR(pk_pattern) patterns[PATTERN_OPTIONS];
    bool collapses;
    bool charges_named;
    bool charges_own;
    bool has_seen_stacks;
    ownership ownership;
    PK_TABLE(struct {
        struct code {
            const char *name;
            const char *file;
            const pk_module *module;
        } key;
        bool is_own;
    })
    functions;
    PK_TABLE(struct {
        const char *key;  /* a name, which the host has interned */
        uint32_t matches; /* a bit for each option */
    })
    names;
    pk_indexes kept;
};

static uint32_t matches_of(struct filter *self, const char *name)
{
    bool added;
    uint32_t *matches = &pk_table_put(&self->names, &name, &added)->matches;
    for (int option = 0; added && option < PATTERN_OPTIONS; option++)
        PK_EACH (pattern, &self->patterns[option])
            *matches |= (uint32_t)pk_pattern_matches(pattern, name, NULL, 0) << option;
    return *matches;
}

/* Returns the options that match anywhere in the stack. */
static uint32_t hide_and_prune(struct filter *self, const pk_stack *stack)
{
    uint32_t above = 0;
    for (uint32_t i = stack->entries.count; i-- > 0;) {
        pk_stack_entry *entry = pk_stack_at(stack, i);
        uint32_t matches = matches_of(self, entry->name);
        entry->hidden = matches & 1U << HIDE || above & 1U << PRUNE;
        above |= matches;
    }
    return above;
}

/* Keeps the innermost call of a function, so that the leaf and its line stay what they were. */
static void collapse_recursion(struct filter *self, const pk_stack *stack)
{
    pk_indexes *kept = &self->kept;
    kept->count = 0;
    for (uint32_t i = stack->entries.count; i-- > 0;) {
        const pk_stack_entry *entry = pk_stack_at(stack, i);
        if (entry->hidden)
            continue;
        uint32_t first = 0;
        while (first < kept->count &&
               (pk_stack_at(stack, kept->rows[first])->name != entry->name ||
                pk_stack_at(stack, kept->rows[first])->module != entry->module))
            first++;
        while (kept->count > first)
            pk_stack_at(stack, kept->rows[--kept->count])->hidden = true;
        pk_push(kept, i);
    }
}

static bool is_named_user_code(struct filter *self, const pk_stack_entry *entry)
{
    (void)self;
    uint32_t kind = entry->module->identity.kind;
    return !entry->hidden && kind != PK_MODULE_KERNEL && kind != PK_MODULE_KERNEL_MODULE &&
           !(entry->function_flags & (PK_FUNCTION_UNNAMED | PK_FUNCTION_MARKER));
}

static bool is_own_code(struct filter *self, const pk_stack_entry *entry)
{
    struct code key = {entry->name, entry->file, entry->module};
    bool added;
    bool *is_own = &pk_table_put(&self->functions, &key, &added)->is_own;
    if (added)
        *is_own = ownership_is_own(&self->ownership, entry);
    return *is_own && !entry->hidden;
}

/* A stack that has no frame to charge stays as it is. */
static void charge(struct filter *self, const pk_stack *stack,
                   bool (*takes)(struct filter *, const pk_stack_entry *))
{
    uint32_t nearest = 0;
    while (nearest < stack->entries.count && !takes(self, pk_stack_at(stack, nearest)))
        nearest++;
    for (uint32_t i = 0; i < nearest && nearest < stack->entries.count; i++)
        pk_stack_at(stack, i)->hidden = true;
}

static pk_error *filter_stack(void *instance, const pk_stack *stack, uint32_t *drop)
{
    struct filter *self = instance;
    self->has_seen_stacks = true;
    uint32_t matches = hide_and_prune(self, stack);
    *drop = !(stack->flags & PK_STACK_WAKER) &&
            (matches & 1U << IGNORE || (self->patterns[FOCUS].count && !(matches & 1U << FOCUS)));
    if (self->collapses && !*drop)
        collapse_recursion(self, stack);
    if (self->charges_named && !*drop)
        charge(self, stack, is_named_user_code);
    if (self->charges_own && !*drop)
        charge(self, stack, is_own_code);
    return NULL;
}

static pk_error *warn_of_misses(void *instance, const pk_draft *draft)
{
    const struct filter *self = instance;
    if (!self->has_seen_stacks || draft->flags & PK_DRAFT_SNAPSHOT)
        return NULL;
    for (int option = 0; option < PATTERN_OPTIONS; option++)
        PK_EACH (pattern, &self->patterns[option])
            pk_pattern_warn_if_unused(pattern, self->host);
    return NULL;
}

static void destroy(void *instance)
{
    struct filter *self = instance;
    for (int option = 0; option < PATTERN_OPTIONS; option++) {
        PK_EACH (pattern, &self->patterns[option])
            pk_pattern_clear(pattern);
        pk_vector_clear(&self->patterns[option]);
    }
    ownership_clear(&self->ownership);
    pk_table_clear(&self->functions);
    pk_table_clear(&self->names);
    pk_vector_clear(&self->kept);
    free(self);
}

static pk_error *create(const pk_host *host, void **instance)
{
    struct filter *self = PK_NEW(struct filter);
    self->host = host;
    self->collapses = pk_option_integer(host, "collapse-recursion");
    self->charges_named = pk_option_integer(host, "charge-named");
    self->charges_own = pk_option_integer(host, "charge-own");
    pk_error *error = ownership_init(&self->ownership, host);
    for (int option = 0; option < PATTERN_OPTIONS; option++) {
        PK_EACH_ROW (const char *, text, pk_option_list(host, OPTIONS[option].name)) {
            pk_pattern pattern;
            if (!error && !(error = pk_pattern_compile(&pattern, OPTIONS[option].name, *text)))
                pk_push(&self->patterns[option], pattern);
        }
    }
    if (error)
        destroy(PK_TAKE(self));
    *instance = self;
    return error;
}

static const pk_processor PROCESSOR = {
    .size = sizeof(pk_processor),
    .flags = PK_PROCESSOR_VIEW,
    .stack = filter_stack,
    .report = warn_of_misses,
};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_PROCESSOR,
    .priority = 400,
    .name = "filter",
    .summary = "Keeps, drops and shortens stacks by the names of their functions",
    .options = PK_ARRAY(OPTIONS),
    .create = create,
    .destroy = destroy,
    .processor = &PROCESSOR,
};
