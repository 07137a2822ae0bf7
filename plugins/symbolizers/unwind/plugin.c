/*
 * The default unwinder. Each file of this folder uses only those before it:
 *
 *     machine                    each architecture's registers and signal frames
 *     copy, rule, stack          the input, a rule for one step, and the output
 *     expression, cfi, golang    rules from DWARF and from Go's function table
 *     exidx                      rules from Arm32's table for exceptions
 *     image, thumb, emulate      a module's code, its encoding, and rules worked out from it
 *     aligned, luajit            code that needs more than that
 *     site, cache                which rule an address gets, and where it is kept
 *     step                       from one frame to its caller
 *     walk_state, cgo            what a walk knows, and its way from C back to Go
 *     recover, walk              the loop over frames, and what it tries when a step fails
 *     join                       completing a truncated stack from earlier ones
 *     plugin                     the host's calls
 */
#include "join.h"
#include "walk.h"

#include <profkit/plugin.h>
#include <sys/uio.h>

#define LARGEST_COPY (64 << 10)

struct unwinder {
    const pk_host *host;
    bool joins;
    join_history history;
    pk_numbers stack_pointers;
    PK_VECTOR(struct rule_cache *) caches; /* one for each machine */

    /* What the last sample had, since the next one nearly always has the same. */
    const char *arch;
    bool is_32_bit;
    struct rule_cache *cache;
};

static struct rule_cache *cache_for(struct unwinder *self, const struct machine *machine)
{
    PK_EACH (cache, &self->caches)
        if ((*cache)->machine == machine)
            return *cache;
    return machine ? *pk_push(&self->caches, cache_create(self->host, machine)) : NULL;
}

static void join(struct unwinder *self, const pk_record *thread, struct stack *stack,
                 pk_unwind_result *result)
{
    join_learn(&self->history, thread, stack, result->truncation == PK_STACK_WHOLE);
    bool ran_out =
        result->truncation == PK_TRUNCATED_COPY || result->truncation == PK_TRUNCATED_OTHER_STACK;
    if (ran_out && join_complete(&self->history, thread, stack)) {
        result->truncation = PK_STACK_WHOLE;
        result->flags = PK_SAMPLE_JOINED;
    }
}

static bool is_live(const struct unwinder *self, const pk_unwind_request *request)
{
    return request->mappings.count &&
           (self->host->module(self->host, PK_ROW(pk_mapping, request->mappings, 0)->module)
                ->flags &
            PK_MODULE_LIVE);
}

/*
 * The kernel stops copying a stack at the first page that the thread has never touched, as in a
 * large array. Reading such pages maps them to the shared page of zeros, so later copies get past.
 */
static void map_untouched_pages(const struct unwinder *self, const pk_unwind_request *request,
                                uint64_t sp)
{
    uint32_t copied = request->sample->stack_copy.count;
    if ((copied && (sp + copied) % SMALLEST_PAGE) || !is_live(self, request))
        return;
    char bytes[LARGEST_COPY / SMALLEST_PAGE];
    struct iovec pages[sizeof bytes];
    for (size_t i = 0; i < sizeof bytes; i++)
        pages[i] = (struct iovec){(void *)(uintptr_t)(sp + copied + i * SMALLEST_PAGE), 1};
    process_vm_readv(request->sample->header.pid, &(struct iovec){bytes, sizeof bytes}, 1, pages,
                     sizeof bytes, 0);
}

static void unwind(void *instance, const pk_unwind_request *request, pk_unwind_result *result)
{
    struct unwinder *self = instance;
    bool is_32_bit = request->sample->header.flags & PK_SAMPLE_32_BIT;
    if (request->arch != self->arch || is_32_bit != self->is_32_bit) {
        self->arch = request->arch;
        self->is_32_bit = is_32_bit;
        self->cache = cache_for(self, machine_named(self->arch, is_32_bit));
    }

    uint64_t *stack_pointers = request->stack_pointers;
    struct stack stack = {
        .addresses = request->addresses,
        .stack_pointers = stack_pointers ?: pk_reserve(&self->stack_pointers, request->capacity),
        .capacity = request->capacity};
    result->flags = 0;
    result->truncation =
        self->cache ? walk_stack(self->cache, request, &stack) : PK_TRUNCATED_NO_UNWINDER;
    if (result->truncation == PK_TRUNCATED_NO_UNWINDER) {
        uint64_t address = interrupted_address(request->arch, request->sample);
        if (address && stack.capacity)
            stack.addresses[stack.count++] = address;
    } else if (self->joins) {
        join(self, &request->sample->header, &stack, result);
    }
    if (result->truncation == PK_TRUNCATED_COPY && !request->sample->memory_ranges.count)
        map_untouched_pages(self, request, stack.stack_pointers[0]);
    result->count = stack.count;
}

static pk_error *create(const pk_host *host, void **instance)
{
    struct unwinder *self = PK_NEW(struct unwinder);
    self->host = host;
    self->joins = pk_option_integer(host, "join");
    *instance = self;
    return NULL;
}

static void destroy(void *instance)
{
    struct unwinder *self = instance;
    PK_EACH (cache, &self->caches)
        cache_destroy(*cache);
    pk_vector_clear(&self->caches);
    pk_vector_clear(&self->stack_pointers);
    pk_table_clear(&self->history);
    free(self);
}

static const pk_option options[] = {
    {.name = "join",
     .type = PK_OPTION_BOOL,
     .help = "Complete a cut-off stack from earlier stacks of its thread, which can guess wrong"},
};

static const pk_unwinder unwinder = {.size = sizeof unwinder, .unwind = unwind};
static const pk_extension extensions[] = {{PK_UNWINDER, &unwinder}};
static const pk_symbolizer symbolizer = {.size = sizeof symbolizer};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_SYMBOLIZER,
    .priority = 900,
    .name = "unwind",
    .summary = "Turns stack copies into call stacks, with one cached rule for each address",
    .options = PK_ARRAY(options),
    .extensions = PK_ARRAY(extensions),
    .create = create,
    .destroy = destroy,
    .symbolizer = &symbolizer,
};
