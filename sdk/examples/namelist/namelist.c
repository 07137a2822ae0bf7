/*
 * An example symbolizer. It names the functions of one module from a list in the pipeline:
 *
 *     symbolizers:
 *       - {plugin: namelist, module: firmware.bin, functions: [0x0-0x100=reset, 0x100-0x180=idle]}
 */
#include <profkit/plugin.h>

static const pk_option OPTIONS[] = {
    {.name = "module", .type = PK_OPTION_TEXT, .help = "The module's file name; by default any"},
    {.name = "functions",
     .type = PK_OPTION_LIST,
     .help = "START-END=NAME for each function, with offsets in the module"},
};

struct namelist {
    const char *module;
    uint32_t count;
    pk_symbol symbols[];
};

static int parse_function(const char *text, pk_symbol *symbol)
{
    char *rest;
    symbol->start = strtoull(text, &rest, 0);
    if (*rest != '-')
        return 0;
    uint64_t end = strtoull(rest + 1, &rest, 0);
    symbol->length = end - symbol->start;
    symbol->name = rest + 1; /* options live as long as the instance */
    return *rest == '=' && end > symbol->start;
}

static pk_error *create(const pk_host *host, void **self)
{
    pk_array functions = pk_option_list(host, "functions");
    struct namelist *list = calloc(1, sizeof *list + functions.count * sizeof(pk_symbol));
    if (!list)
        return pk_fail("out of memory");
    list->module = pk_option_text(host, "module");
    for (; list->count < functions.count; list->count++) {
        const char *text = pk_array_text(functions, list->count);
        if (!parse_function(text, &list->symbols[list->count])) {
            free(list);
            /* Naming the option lets the host say where the pipeline set it. */
            return pk_fail_usage("functions", "write '%s' as START-END=NAME", text);
        }
    }
    *self = list;
    return NULL;
}

/* What is not answered goes to the next symbolizer. */
static pk_error *symbolize(void *self, const pk_lookup *lookup)
{
    const struct namelist *list = self;
    if (list->module && strcmp(list->module, lookup->module->name) != 0)
        return NULL;
    for (uint32_t question = 0; question < lookup->questions.count; question++) {
        uint64_t offset = PK_ROW(pk_question, lookup->questions, question)->offset;
        for (const pk_symbol *symbol = list->symbols; symbol < list->symbols + list->count;
             symbol++)
            if (offset >= symbol->start && offset - symbol->start < symbol->length)
                lookup->answer(lookup, question, offset, (pk_array){symbol, 1, sizeof *symbol});
    }
    return NULL;
}

static const pk_symbolizer SYMBOLIZER = {.size = sizeof(pk_symbolizer), .symbolize = symbolize};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_SYMBOLIZER,
    .name = "namelist",
    .summary = "Function names from a list in the pipeline",
    .options = PK_ARRAY(OPTIONS),
    .create = create,
    .destroy = free,
    .symbolizer = &SYMBOLIZER,
};
