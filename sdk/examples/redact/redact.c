/*
 * An example of a processor. It hides what a private program's functions are called, and leaves the
 * names of the system's own code, so that a report can be shown to others:
 *
 *     processors:
 *       - plugin: ./redact.so
 *         drop-threads: [key-agent]
 *
 * Equal names become equal codes, so rows still add up and diffs still work. This is no encryption:
 * whoever guesses a name can check the guess.
 */
#include <inttypes.h>
#include <profkit/plugin.h>

struct redactor {
    const pk_host *host;
    char (*codes)[sizeof "fn_0123456789abcdef"]; /* for the entries of one stack */
};

static const pk_option OPTIONS[] = {
    {.name = "public",
     .type = PK_OPTION_LIST,
     .default_value = "/usr/lib,/lib,[kernel.kallsyms],[vdso]",
     .help = "Keep the names in modules whose path begins with one of these"},
    {.name = "drop-threads",
     .type = PK_OPTION_LIST,
     .help = "Drop the samples of threads whose name begins with one of these"},
};

static int begins_with_any(const char *text, pk_array prefixes)
{
    for (uint32_t i = 0; i < prefixes.count; i++)
        if (strncmp(text, pk_array_text(prefixes, i), strlen(pk_array_text(prefixes, i))) == 0)
            return 1;
    return 0;
}

/* Each sample comes here, with its time and thread, but before its functions have names. */
static pk_error *see_record(void *self, pk_record *record, uint32_t *drop)
{
    const struct redactor *redactor = self;
    if (record->kind == PK_RECORD_SAMPLE)
        *drop = (uint32_t)begins_with_any(((const pk_sample *)record)->comm,
                                          pk_option_list(redactor->host, "drop-threads"));
    return NULL;
}

/* The hash FNV-1a. */
static uint64_t code_of(const char *name)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (; *name; name++)
        hash = (hash ^ (unsigned char)*name) * UINT64_C(0x100000001b3);
    return hash;
}

/* Each distinct stack comes here once, with its names. */
static pk_error *see_stack(void *self, const pk_stack *stack, uint32_t *drop)
{
    (void)drop;
    struct redactor *redactor = self;
    /* The host copies the new names when this call has returned, so they must outlast it. */
    free(redactor->codes);
    if (!(redactor->codes = calloc(stack->entries.count + 1, sizeof *redactor->codes)))
        return pk_fail("out of memory");

    pk_array public_paths = pk_option_list(redactor->host, "public");
    for (uint32_t i = 0; i < stack->entries.count; i++) {
        pk_stack_entry *entry = pk_stack_at(stack, i);
        if (begins_with_any(entry->module->identity.path, public_paths))
            continue;
        snprintf(redactor->codes[i], sizeof *redactor->codes, "fn_%016" PRIx64,
                 code_of(entry->name));
        entry->name = redactor->codes[i];
        entry->file = NULL;
        entry->line = 0;
    }
    return NULL;
}

static pk_error *create(const pk_host *host, void **self)
{
    struct redactor *redactor = *self = calloc(1, sizeof *redactor);
    if (!redactor)
        return pk_fail("out of memory");
    redactor->host = host;
    return NULL;
}

static void destroy(void *self)
{
    free(((struct redactor *)self)->codes);
    free(self);
}

static const pk_processor PROCESSOR = {
    .size = sizeof(pk_processor),
    .record = see_record,
    .stack = see_stack,
};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_PROCESSOR,
    .name = "redact",
    .summary = "Replaces the names of private functions with codes",
    .options = PK_ARRAY(OPTIONS),
    .create = create,
    .destroy = destroy,
    .processor = &PROCESSOR,
};
