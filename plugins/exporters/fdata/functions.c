#include "functions.h"

#include "base/pool.h"
#include "base/sort.h"
#include "elf/section.h"

#include <inttypes.h>
#include <profkit/exporter.h>

/* BOLT's own names begin so. It takes them as they are, whatever their binding. */
#define MADE_UP_PREFIX "__BOLT_"

typedef struct symbol {
    uint64_t address;
    uint64_t size;
    const char *name;
    const char *file; /* of a local symbol; or "" */
    uint32_t index;
    uint8_t type;
    bool local;
    bool in_code;
} symbol;

typedef PK_VECTOR(symbol) symbol_list;

/* ---- Symbols ---- */

/* Arm and RISC-V mark code and data with symbols such as $x and $d. */
static bool is_marker(const pk_elf *elf, const symbol *candidate)
{
    return elf->header.e_machine != EM_X86_64 && candidate->type == STT_NOTYPE &&
           candidate->name[0] == '$';
}

/* False if the symbol is not in memory at run time. */
static bool place_symbol(const pk_elf *elf, const GElf_Sym *entry, symbol *placed)
{
    /* Past 65,279 sections the number is elsewhere, but a function is always in code. */
    if (entry->st_shndx >= SHN_LORESERVE) {
        placed->in_code = entry->st_shndx == SHN_XINDEX && placed->type == STT_FUNC;
        return true;
    }
    GElf_Shdr section;
    if (!gelf_getshdr(elf_getscn(elf->handle, entry->st_shndx), &section))
        return false;
    placed->in_code =
        (section.sh_flags & SHF_EXECINSTR) && entry->st_value - section.sh_addr < section.sh_size;
    return section.sh_flags & SHF_ALLOC;
}

static void read_symbols(const pk_elf *elf, symbol_list *symbols)
{
    GElf_Shdr header;
    Elf_Data *data = elf_getdata(pk_elf_section(elf, ".symtab", &header), NULL);
    const char *file = "";
    GElf_Sym entry;
    for (int i = 0; gelf_getsym(data, i, &entry); i++) {
        symbol read = {.address = entry.st_value,
                       .size = entry.st_size,
                       .name = elf_strptr(elf->handle, header.sh_link, entry.st_name),
                       .file = file,
                       .index = i,
                       .type = GELF_ST_TYPE(entry.st_info),
                       .local = GELF_ST_BIND(entry.st_info) == STB_LOCAL};
        if (!read.name)
            continue;
        if (read.type == STT_FILE) {
            /* BOLT passes over the file that clang's LTO makes up. */
            file = strcmp(read.name, "ld-temp.o") == 0 ? file : read.name;
        } else if (read.address && read.name[0] && read.type != STT_SECTION &&
                   !is_marker(elf, &read) && place_symbol(elf, &entry, &read)) {
            pk_push(symbols, read);
        }
    }
}

static int compare_symbols(const void *left, const void *right)
{
    const symbol *a = left, *b = right;
    int order = PK_COMPARE(a->address, b->address);
    order = order ? order : PK_COMPARE(a->type != STT_FUNC, b->type != STT_FUNC);
    return order ? order : PK_COMPARE(a->index, b->index);
}

/*
 * Turns each local's name into NAME/N, where N counts those of one name in the list's order. With
 * `by_file` it is NAME/FILE/N, where the file is known.
 */
static void number_locals(symbol_list *symbols, bool by_file, pk_arena *arena)
{
    pk_pool stems = {0};
    PK_AUTO_FREE uint32_t *seen = pk_allocate(symbols->count, sizeof *seen); /* by stem */
    PK_AUTO_VECTOR pk_scratch name = {0};
    PK_EACH (local, symbols) {
        if (!local->local || pk_starts_with(local->name, MADE_UP_PREFIX))
            continue;
        name.count = 0;
        pk_text_append(&name, "%s", local->name);
        if (by_file && local->type == STT_FUNC && local->file[0])
            pk_text_append(&name, "/%s", local->file);
        uint32_t stem = pk_pool_number(&stems, name.rows, name.count);
        pk_text_append(&name, "/%" PRIu32, ++seen[stem]);
        local->name = pk_arena_text(arena, name.rows, name.count);
    }
    pk_pool_clear(&stems);
}

/* ---- Functions ---- */

/* NULL for a name that would break a line or steer a terminal: the format has no codes for it. */
static const char *escape(pk_arena *arena, const char *name)
{
    for (size_t at = 0, size; name[at]; at += size)
        if (!(size = pk_plain_character(name + at)))
            return NULL;
    size_t length = strlen(name);
    char *escaped = pk_arena_allocate(arena, (strpbrk(name, " \\") ? 2 * length : length) + 1);
    for (char *next = escaped; *name; *next++ = *name++)
        if (*name == ' ' || *name == '\\')
            *next++ = '\\';
    return escaped;
}

static void add_function(function_table *table, uint64_t start, uint64_t size, const char *name)
{
    pk_push(&table->sorted, (function){start, size, name ? escape(&table->names, name) : NULL});
}

static void add_symbols(function_table *table, const symbol_list *symbols, bool rewritten)
{
    PK_EACH (next, symbols) {
        if (!next->in_code)
            continue;
        function *last = table->sorted.count ? &table->sorted.rows[table->sorted.count - 1] : NULL;
        if (last && last->start == next->address) {
            last->size = PK_MAX(last->size, next->size);
            continue;
        }
        bool is_inside = last && next->address - last->start < last->size;
        bool is_label = last && !last->size && next->type == STT_NOTYPE && next->local;
        /* Where BOLT moved a function, it may have left NAME.org.N: a jump to the new place. */
        bool is_leftover = rewritten && strstr(next->name, ".org.");
        if (!is_inside && !is_label)
            add_function(table, next->address, next->size, is_leftover ? NULL : next->name);
    }
}

/* The last function that starts at or before the address, or NULL. */
static const function *find_preceding(const function_table *table, uint64_t address)
{
    uint32_t count = pk_count_up_to(&table->sorted, start, address);
    return count ? &table->sorted.rows[count - 1] : NULL;
}

/* Functions that wait to be added, while the table is still searched. */
typedef PK_VECTOR(function) function_list;

/* Takes `name`. */
static void propose(function_table *table, function_list *proposed, pk_elf_extent extent,
                    char *name)
{
    uint64_t start = extent.start;
    const function *before = find_preceding(table, start);
    if (!before || (before->start != start && start - before->start >= before->size))
        pk_push(proposed, (function){start, extent.size, escape(&table->names, name)});
    free(name);
}

static void accept_proposed(function_table *table, function_list *proposed)
{
    pk_append(&table->sorted, proposed->rows, proposed->count);
    pk_sort_by_number(&table->sorted, start, NULL);
    pk_vector_clear(proposed);
}

static void add_plt(function_table *table, const pk_elf *code, pk_array named)
{
    function_list proposed = {0};
    /* BOLT takes the PLT of a static binary as one function. */
    if (!pk_elf_section(code, ".dynamic", NULL))
        named.count = 0;
    PK_EACH_ROW (pk_function, stub, named) {
        const char *name = stub->linkage_name;
        if (pk_ends_with(name, "@plt"))
            propose(table, &proposed, (pk_elf_extent){stub->start, 0},
                    pk_format("%.*s@PLT", (int)(strlen(name) - strlen("@plt")), name));
    }
    accept_proposed(table, &proposed);

    GElf_Shdr plt;
    if (pk_elf_section(code, ".plt", &plt))
        propose(table, &proposed, (pk_elf_extent){plt.sh_addr, 0},
                pk_strdup(MADE_UP_PREFIX "PSEUDO_.plt"));
    accept_proposed(table, &proposed);
}

static void add_unnamed(function_table *table, const pk_elf *code)
{
    PK_AUTO_VECTOR pk_elf_extents unwound = pk_elf_unwound_functions(code);
    function_list proposed = {0};
    PK_EACH (extent, &unwound)
        propose(table, &proposed, *extent,
                pk_format(MADE_UP_PREFIX "FDE_FUNCat%" PRIx64, extent->start));
    accept_proposed(table, &proposed);
}

function_table functions_read(const pk_elf *code, const pk_elf *symbols, pk_array named,
                              bool rewritten)
{
    function_table table = {0};
    PK_AUTO_VECTOR symbol_list list = {0};
    read_symbols(symbols, &list);
    /*
     * BOLT numbers locals by their addresses in the original, which rewriting has lost. The file
     * tells nearly all apart, and the table's order, which follows the link, the rest.
     */
    if (rewritten)
        number_locals(&list, true, &table.names);
    pk_sort(&list, compare_symbols);
    if (!rewritten)
        number_locals(&list, false, &table.names);

    add_symbols(&table, &list, rewritten);
    add_plt(&table, code, named);
    add_unnamed(&table, code);
    return table;
}

const function *functions_find(const function_table *table, uint64_t address)
{
    const function *found = find_preceding(table, address);
    return found && (!found->size || address - found->start < found->size) ? found : NULL;
}

void functions_clear(function_table *table)
{
    pk_vector_clear(&table->sorted);
    pk_arena_clear(&table->names);
}
