#include "kallsyms.h"

#include "base/sort.h"
#include "base/text.h"

#include <ctype.h>

#define SPACES " \t\r\n"

enum {
    LINE_LIMIT = 1024,          /* the kernel's names have at most 512 bytes */
    LINE_COUNT_LIMIT = 4 << 20, /* and it has some 200,000 of them */
    LONGEST_LAST_FUNCTION = 4096
};

/* "ffffffffc0201000 t name\t[module]". False if the line is something else. */
static bool parse(kallsyms *list, const char *line, kernel_symbol *symbol)
{
    char *rest;
    *symbol = (kernel_symbol){.address = strtoull(line, &rest, 16)};
    const char *type = rest + strspn(rest, " \t");
    if (rest == line || type == rest || !*type || !isblank((unsigned char)type[1]))
        return false;
    symbol->type = *type;
    const char *name = type + 1 + strspn(type + 1, " \t");
    size_t length = strcspn(name, SPACES);
    symbol->name = pk_arena_text(&list->names, name, length);
    const char *module = strchr(name + length, '[');
    if (module) {
        uint32_t number = pk_pool_number(&list->modules, module + 1, strcspn(module + 1, "]"));
        symbol->module = list->modules.texts.rows[number];
    }
    return length;
}

static bool has_passed(const kallsyms *list, uint64_t address, uint64_t offset)
{
    return list->text && address > list->text && address - list->text > offset;
}

/* Like fgets(), but a lone CR ends a line too. */
static bool read_line(char line[LINE_LIMIT], FILE *file)
{
    if (!fgets(line, LINE_LIMIT, file))
        return false;
    char *end = strchr(line, '\r');
    if (end && end[1] != '\n' && fseek(file, -(long)strlen(end + 1), SEEK_CUR) == 0)
        memcpy(end, "\n", sizeof "\n");
    return true;
}

void kallsyms_read(kallsyms *list, FILE *file, uint64_t offset)
{
    bool sorted = true;
    uint64_t last = list->symbols.count ? list->symbols.rows[list->symbols.count - 1].address : 0;
    char line[LINE_LIMIT];
    while (!list->hidden && !list->overlong && !list->interrupted &&
           !has_passed(list, last, offset) && read_line(line, file)) {
        kernel_symbol symbol;
        list->overlong = ++list->lines > LINE_COUNT_LIMIT || !(strchr(line, '\n') || feof(file));
        list->is_utf16 |= pk_has_utf16_mark(line);
        const char *text = line + pk_mark_length(line);
        if (list->overlong || !parse(list, text, &symbol)) {
            if (!list->first_bad_line && text[strspn(text, SPACES)])
                list->first_bad_line = list->lines;
            continue;
        }
        /* Without the option KALLSYMS_ALL, the list may begin at _stext. */
        if (strcmp(symbol.name, "_text") == 0 ||
            (!list->text && strcmp(symbol.name, "_stext") == 0)) {
            list->text = symbol.address;
            list->hidden = !symbol.address;
        }
        sorted &= symbol.address >= last;
        last = symbol.address;
        pk_push(&list->symbols, symbol);
    }
    if (!sorted)
        pk_sort_by_number(&list->symbols, address, NULL);
}

static bool is_function(const kernel_symbol *symbol)
{
    const char *const ends_of_code[] = {"_etext", "_einittext", "__exittext_end"};
    for (size_t i = 0; i < PK_COUNT_OF(ends_of_code); i++)
        if (strcmp(symbol->name, ends_of_code[i]) == 0)
            return false;
    return strchr("tTwW", symbol->type);
}

static uint32_t binding_of(char type)
{
    if (tolower(type) == 'w')
        return PK_BINDING_WEAK;
    return type == 'T' ? PK_BINDING_GLOBAL : PK_BINDING_LOCAL;
}

bool kallsyms_find(const kallsyms *list, const char *module, uint64_t address, pk_symbol *symbol)
{
    const kernel_symbol *rows = list->symbols.rows;
    uint32_t next = pk_count_up_to(&list->symbols, address, address);
    if (!next)
        return false;
    /* Of several at one address, the kernel lists first the one that its own backtraces show. */
    const kernel_symbol *found = &rows[next - 1];
    while (found != rows && found[-1].address == found->address)
        found--;
    /* The list has no sizes: a function ends where the next symbol of its module begins. */
    bool bounded = next < list->symbols.count && rows[next].module == found->module;
    uint64_t length = bounded ? rows[next].address - found->address : LONGEST_LAST_FUNCTION;
    if (!pk_same_text(found->module, module) || !is_function(found) ||
        address - found->address >= length)
        return false;
    *symbol = (pk_symbol){.name = found->name,
                          .binding = binding_of(found->type),
                          .start = found->address,
                          .length = length};
    return true;
}

void kallsyms_clear(kallsyms *list)
{
    pk_vector_clear(&list->symbols);
    pk_pool_clear(&list->modules);
    pk_arena_clear(&list->names);
}
