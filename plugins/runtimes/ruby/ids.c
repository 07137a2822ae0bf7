#include "ids.h"

enum {
    /* rb_symbols_t: a count, a hash table, and an array of arrays of (string, symbol) */
    TABLE_COUNT = 0,
    TABLE_CHUNKS = 16,
    TABLE_WORDS = 3,
    CHUNK_IDS = 512,
    /* An operator's id is its number. Any other has this many bits of scope below the number. */
    SCOPE_BITS = 4,
    OPERATOR_LIMIT = 256,
    PAGE = 4096,
    SEARCHED_PAGES = 256,
    SEARCH_LIMIT = 3
};

static bool read_numbered(const struct vm *vm, uint64_t table, uint64_t number,
                          char text[TEXT_LIMIT])
{
    if (number > (uint32_t)read_word(vm, table + TABLE_COUNT))
        return false;
    uint64_t chunk = read_element(vm, read_word(vm, table + TABLE_CHUNKS), number / CHUNK_IDS);
    return read_string(vm, read_element(vm, chunk, number % CHUNK_IDS * 2), text);
}

/* The id of a punctuation mark is its character. */
static bool is_table(const struct vm *vm, uint64_t address)
{
    char text[TEXT_LIMIT];
    for (const char *mark = "!+~"; *mark; mark++)
        if (!read_numbered(vm, address, (uint8_t)*mark, text) || text[0] != *mark || text[1])
            return false;
    return true;
}

/* A stripped Ruby has no symbol for it. It is initialised data, which comes before rb_cObject. */
static uint64_t search_for_table(const struct vm *vm)
{
    const pk_process *process = vm->process;
    uint64_t page = process->symbol(process, "rb_cObject", NULL) / PAGE * PAGE;
    for (int i = 0; i < SEARCHED_PAGES && page >= process->code_end; i++, page -= PAGE) {
        uint64_t words[PAGE / 8 + TABLE_WORDS - 1] = {0};
        process->read(process, page, words, sizeof words);
        for (uint64_t at = 0; at < PAGE; at += 8) {
            const uint64_t *table = &words[at / 8];
            if (table[TABLE_COUNT] > OPERATOR_LIMIT && table[TABLE_COUNT] <= UINT32_MAX &&
                table[TABLE_CHUNKS / 8] > PAGE && is_table(vm, page + at))
                return page + at;
        }
    }
    return 0;
}

bool read_id(struct vm *vm, uint64_t id, char text[TEXT_LIMIT])
{
    if (!vm->id_table && vm->id_searches < SEARCH_LIMIT) {
        vm->id_searches++;
        uint64_t named = vm->process->symbol(vm->process, "ruby_global_symbols", NULL);
        vm->id_table = named && is_table(vm, named) ? named : search_for_table(vm);
    }
    return vm->id_table &&
           read_numbered(vm, vm->id_table, id < OPERATOR_LIMIT ? id : id >> SCOPE_BITS, text);
}
