/*
 * A second unwinder, which shares no logic with the first and serves as its reference. It knows
 * only this machine's architecture and .eh_frame with a header, and stops where those end.
 */
#include "process.h"

#include <profkit/plugin.h>

#if defined(__x86_64__)
#define NATIVE_ARCH "x86_64"
#define PROGRAM_COUNTER UNW_X86_64_RIP
#elif defined(__aarch64__)
#define NATIVE_ARCH "aarch64"
#define PROGRAM_COUNTER UNW_AARCH64_PC /* UNW_REG_IP is the link register */
#endif

struct unwinder {
    struct process process;
    unw_addr_space_t space;
    uint64_t mappings_version; /* of what `space` has cached */
};

/* Returns what unw_step does, and tells whether the frame that it left was a signal's. */
static int step(unw_cursor_t *cursor, bool *left_signal_frame)
{
#if defined(__x86_64__)
    /* Here libunwind only learns it from the rules that the step looks up. */
    int status = unw_step(cursor);
    *left_signal_frame = status > 0 && unw_is_signal_frame(cursor) > 0;
    return status;
#else
    *left_signal_frame = unw_is_signal_frame(cursor) > 0;
    return unw_step(cursor);
#endif
}

static enum pk_truncation walk(struct unwinder *self, unw_cursor_t *cursor, uint32_t *count)
{
    struct process *process = &self->process;
    uint64_t *addresses = process->request->addresses;
    for (bool is_exact = true;;) {
        bool left_signal_frame;
        process->obstacle = PK_STACK_WHOLE;
        int status = step(cursor, &left_signal_frame);
        /* Where it finds no rules, libunwind may guess at a caller all the same. */
        if (process->obstacle && (status <= 0 || process->obstacle != PK_TRUNCATED_COPY))
            return process->obstacle;
        if (status == 0)
            return PK_STACK_WHOLE;
        unw_word_t ip;
        if (status < 0 || unw_get_reg(cursor, UNW_REG_IP, &ip) < 0 ||
            !process_mapping(process, left_signal_frame ? ip : ip - 1))
            return PK_TRUNCATED_BAD_FRAME;
        if (*count == process->request->capacity)
            return PK_TRUNCATED_DEPTH;
        /* The host takes 1 from each caller, but no call led to a trampoline or from a signal. */
        addresses[*count - 1] += left_signal_frame && !is_exact;
        addresses[(*count)++] = ip + left_signal_frame;
        is_exact = left_signal_frame;
    }
}

static void unwind(void *instance, const pk_unwind_request *request, pk_unwind_result *result)
{
    struct unwinder *self = instance;
    self->process.request = request;
    result->count = result->flags = 0;
    result->truncation = PK_TRUNCATED_NO_UNWINDER;
    unw_word_t ip;
    if (!pk_same_text(request->arch, NATIVE_ARCH) || !request->capacity ||
        !process_register(&self->process, PROGRAM_COUNTER, &ip))
        return;
    request->addresses[result->count++] = ip;

    if (request->mappings_version != self->mappings_version) {
        self->mappings_version = request->mappings_version;
        self->process.loaded.count = 0;
        unw_flush_cache(self->space, 0, 0);
    }
    unw_cursor_t cursor;
    if (!(request->sample->header.flags & PK_SAMPLE_32_BIT) &&
        unw_init_remote(&cursor, self->space, &self->process) == 0)
        result->truncation = walk(self, &cursor, &result->count);
}

static pk_error *create(const pk_host *host, void **instance)
{
    unw_addr_space_t space = process_create_address_space();
    if (!space)
        return pk_fail("libunwind cannot make an address space");
    unw_set_caching_policy(space, UNW_CACHE_GLOBAL);
    struct unwinder *self = PK_NEW(struct unwinder);
    self->process.host = host;
    self->space = space;
    *instance = self;
    return NULL;
}

static void destroy(void *instance)
{
    struct unwinder *self = instance;
    unw_destroy_addr_space(self->space);
    process_clear(&self->process);
    free(self);
}

static const pk_unwinder unwinder = {.size = sizeof unwinder, .unwind = unwind};
static const pk_extension extensions[] = {{PK_UNWINDER, &unwinder}};
static const pk_symbolizer symbolizer = {.size = sizeof symbolizer};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_SYMBOLIZER,
    .name = "libunwind",
    .summary = "Turns stack copies into call stacks with libunwind, as a second opinion",
    .extensions = PK_ARRAY(extensions),
    .create = create,
    .destroy = destroy,
    .symbolizer = &symbolizer,
};
