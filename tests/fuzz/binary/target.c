/* An ELF file as the symbolizer reads it: symbols, Go's table, stubs, and DWARF in its forms. */
#include "module.h"

enum {
    STEP = 7
};

/* The host copies every text, and so must be able to read it. */
static void copy_answer(const pk_lookup *lookup, uint32_t question, uint64_t address,
                        pk_array symbols)
{
    (void)address;
    if (question >= lookup->questions.count)
        abort();
    for (uint32_t i = 0; i < symbols.count; i++) {
        const pk_symbol *symbol = PK_ROW(pk_symbol, symbols, i);
        free(pk_strdup(symbol->name));
        free(symbol->file ? pk_strdup(symbol->file) : NULL);
        free(symbol->linkage_name ? pk_strdup(symbol->linkage_name) : NULL);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    pk_question questions[CODE_REACH / STEP];
    for (size_t i = 0; i < PK_COUNT_OF(questions); i++)
        questions[i] = (pk_question){.offset = i * STEP};
    pk_lookup lookup = {sizeof lookup, PK_LOOKUP_LINES, &module, PK_ARRAY(questions), copy_answer};
    void *instance = instance_for(data, size);
    pk_error_destroy(profkit_plugin.symbolizer->symbolize(instance, &lookup));
    profkit_plugin.destroy(instance);
    return 0;
}
