#include "symbolize/symbols.h"

#include "base/sort.h"
#include "elf/section.h"
#include "golang/functions.h"

enum {
    VERSION_HIDDEN = 0x8000,
    NAMES_AHEAD = 16
};

/* Where the linker, or for a kernel module the kernel, puts a section. Empty if it is no code. */
typedef struct code_section {
    uint64_t start;
    uint64_t end;
} code_section;

typedef PK_VECTOR(code_section) code_sections;

/*
 * The kernel loads a module's lasting code sections in their order from its load address. It
 * resizes the stub sections first, so the places of any after them are unknown.
 */
static code_sections find_code(const pk_elf *elf)
{
    code_sections sections = {0};
    uint64_t loaded = 0;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf->handle, section));) {
        if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_EXECINSTR))
            continue;
        if (elf->header.e_type == ET_REL) {
            const char *name = pk_elf_section_name(elf, &header);
            if (pk_starts_with(name, ".init"))
                continue;
            if (strcmp(name, ".plt") == 0 || strcmp(name, ".text.ftrace_trampoline") == 0)
                break;
            header.sh_addr = loaded + -loaded % PK_MAX(header.sh_addralign, 1);
            loaded = header.sh_addr + header.sh_size;
        }
        pk_fill(&sections, elf_ndxscn(section));
        pk_push(&sections, (code_section){header.sh_addr, header.sh_addr + header.sh_size});
    }
    return sections;
}

static Elf_Scn *section_of_type(const pk_elf *elf, uint32_t type, GElf_Shdr *header)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf->handle, section));)
        if (gelf_getshdr(section, header) && header->sh_type == type)
            return section;
    return NULL;
}

static uint64_t hash_of(const char *name)
{
    return pk_hash(name, strlen(name));
}

static void add_local(symbol_table *table, const char *name, uint64_t address)
{
    bool added;
    uint64_t hash = hash_of(name);
    uint32_t *last = &pk_table_put(&table->locals_by_name, &hash, &added)->last;
    pk_push(&table->locals, (local_symbol){name, address, added ? PK_NONE : *last});
    *last = table->locals.count - 1;
}

/* Assembly often leaves a function without a type. Arm marks code and data with $x and $d. */
static bool may_name_code(const GElf_Sym *symbol, const char *name)
{
    int type = GELF_ST_TYPE(symbol->st_info);
    if (type == STT_NOTYPE)
        return name[0] != '$' && !pk_starts_with(name, ".L");
    return type == STT_FUNC || type == STT_GNU_IFUNC;
}

static uint8_t binding_of(const GElf_Sym *symbol)
{
    int binding = GELF_ST_BIND(symbol->st_info);
    if (binding == STB_LOCAL)
        return PK_BINDING_LOCAL;
    return binding == STB_WEAK ? PK_BINDING_WEAK : PK_BINDING_GLOBAL;
}

static bool is_old_version(const char *name, Elf_Data *versions, int index)
{
    GElf_Versym version;
    if (versions && gelf_getversym(versions, index, &version))
        return version & VERSION_HIDDEN;
    const char *mark = strchr(name, '@');
    return mark && mark[1] != '@';
}

bool symbols_add(symbol_table *table, const pk_elf *elf, uint32_t type)
{
    GElf_Shdr header = {0};
    GElf_Shdr other;
    Elf_Data *symbols = elf_getdata(section_of_type(elf, type, &header), NULL);
    if (!symbols)
        return false;
    Elf_Data *versions =
        type == SHT_DYNSYM ? elf_getdata(section_of_type(elf, SHT_GNU_versym, &other), NULL) : NULL;
    PK_AUTO_VECTOR code_sections code = find_code(elf);

    GElf_Sym symbol;
    for (int i = 1; gelf_getsym(symbols, i, &symbol); i++) {
        const char *name = elf_strptr(elf->handle, header.sh_link, symbol.st_name);
        if (!name || !*name || GELF_ST_TYPE(symbol.st_info) == STT_FILE)
            continue;
        if (name[0] == '_' && name[1] == '_') {
            table->has_ada |= pk_starts_with(name, "__gnat_");
            table->has_fs_discriminators |=
                name[2] == 'l' && !strcmp(name, "__llvm_fs_discriminator__");
        }
        table->has_haskell |= name[0] == 's' && pk_starts_with(name, "stg_ap_");
        if (!symbol.st_shndx)
            continue;
        /* Offsets in an Arm32 kernel may count from _stext instead, which only kallsyms tells. */
        if (strcmp(name, "_text") == 0 && elf->header.e_machine != EM_ARM)
            table->kernel_start = symbol.st_value;
        if (binding_of(&symbol) == PK_BINDING_LOCAL)
            add_local(table, name, symbol.st_value);
        /* Among exports alone, nothing tells where a function of unknown size ends. */
        if (symbol.st_shndx >= code.count || !may_name_code(&symbol, name) ||
            (!symbol.st_size && type == SHT_DYNSYM))
            continue;
        code_section section = code.rows[symbol.st_shndx];
        uint64_t start = symbol.st_value + (elf->header.e_type == ET_REL ? section.start : 0);
        if (elf->header.e_machine == EM_ARM)
            start &= ~UINT64_C(1); /* the mark of Thumb code */
        if (start >= section.start && start < section.end)
            pk_push(&table->functions,
                    (function){.start = start,
                               .end = symbol.st_size ? start + symbol.st_size : section.end,
                               .name = name,
                               .binding = binding_of(&symbol),
                               .sized = symbol.st_size,
                               .old_version = is_old_version(name, versions, i)});
    }
    return true;
}

bool symbols_add_go(symbol_table *table, const pk_elf *binary)
{
    pk_go_table go = pk_go_table_of(binary);
    for (uint64_t i = 0; i < go.count; i++) {
        pk_go_function found = pk_go_function_at(&go, i);
        if (*found.name)
            pk_push(&table->functions,
                    (function){
                        .start = found.start, .end = found.end, .name = found.name, .sized = true});
    }
    return go.count;
}

/* By address, and at one address from the outside in, with labels last. */
static int compare_ranges(const void *left, const void *right)
{
    const function *a = left;
    const function *b = right;
    if (a->start != b->start)
        return PK_COMPARE(a->start, b->start);
    return a->sized != b->sized ? b->sized - a->sized : PK_COMPARE(b->end, a->end);
}

/* Of two aliases, the one that callers write: `read`, not `__libc_read` or `__GI___read`. */
static bool is_better_alias(const function *a, const function *b, bool hide_weak)
{
    bool a_weak = a->binding == PK_BINDING_WEAK;
    bool b_weak = b->binding == PK_BINDING_WEAK;
    int order = strcmp(a->name, b->name);
    const int worse[] = {
        hide_weak ? a_weak - b_weak : 0,
        (a->binding == PK_BINDING_LOCAL) - (b->binding == PK_BINDING_LOCAL),
        a->old_version - b->old_version,
        order ? PK_COMPARE(strspn(a->name, "_"), strspn(b->name, "_")) : 0,
        a_weak - b_weak,
        order ? PK_COMPARE(strcspn(a->name, "@"), strcspn(b->name, "@")) : 0,
    };
    for (size_t i = 0; i < PK_COUNT_OF(worse); i++)
        if (worse[i])
            return worse[i] < 0;
    return order < 0;
}

static uint32_t enclosing_at(const symbol_table *table, uint32_t index, uint64_t address)
{
    while (index != PK_NONE && table->functions.rows[index].end <= address)
        index = table->functions.rows[index].enclosing;
    return index;
}

/*
 * Keeps one of each set of aliases. A label, which is a symbol without a size, is dropped if it
 * lies inside a function, and otherwise ends at the next symbol.
 */
void symbols_finish(symbol_table *table, bool hide_weak)
{
    pk_sort_by_number(&table->functions, start, compare_ranges);
    function *rows = table->functions.rows;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < table->functions.count; i++) {
        /* Every export is also its own alias, and the names lie in another order. */
        __builtin_prefetch(rows[PK_MIN(i + NAMES_AHEAD, table->functions.count - 1)].name);
        function next = rows[i];
        function *last = kept ? &rows[kept - 1] : NULL;
        if (last && compare_ranges(last, &next) == 0) {
            next.enclosing = last->enclosing;
            if (is_better_alias(&next, last, hide_weak))
                *last = next;
            continue;
        }
        if (last && !last->sized)
            last->end = PK_MIN(last->end, next.start);
        next.enclosing = enclosing_at(table, last ? kept - 1 : PK_NONE, next.start);
        if (next.sized || next.enclosing == PK_NONE)
            rows[kept++] = next;
    }
    table->functions.count = kept;
}

void symbols_end_labels(symbol_table *table, const pk_elf *binary)
{
    PK_AUTO_VECTOR pk_elf_extents unwound = pk_elf_unwound_functions(binary);
    uint32_t next = 0;
    PK_EACH (label, &table->functions) {
        while (next < unwound.count && unwound.rows[next].start <= label->start)
            next++;
        if (!label->sized && next < unwound.count)
            label->end = PK_MIN(label->end, unwound.rows[next].start);
    }
}

const function *symbols_find(const symbol_table *table, uint64_t address)
{
    uint32_t begun = pk_count_up_to(&table->functions, start, address);
    uint32_t index = enclosing_at(table, begun ? begun - 1 : PK_NONE, address);
    return index == PK_NONE ? NULL : &table->functions.rows[index];
}

uint32_t symbols_local_rank(const symbol_table *table, const function *subject)
{
    uint64_t hash = hash_of(subject->name);
    __auto_type same_name = pk_table_find(&table->locals_by_name, &hash);
    if (subject->binding != PK_BINDING_LOCAL || !same_name)
        return 0;
    uint32_t rank = 1;
    for (uint32_t i = same_name->last; i != PK_NONE; i = table->locals.rows[i].same_hash)
        rank += table->locals.rows[i].address < subject->start &&
                strcmp(table->locals.rows[i].name, subject->name) == 0;
    return rank;
}

void symbols_clear(symbol_table *table)
{
    pk_vector_clear(&table->functions);
    pk_vector_clear(&table->locals);
    pk_table_clear(&table->locals_by_name);
}
