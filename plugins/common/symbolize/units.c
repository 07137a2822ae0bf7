#include "symbolize/units.h"

#include "symbolize/inlines.h"
#include "symbolize/lines.h"
#include "symbolize/names.h"

#include <dwarf.h>

enum {
    CALL_DISCRIMINATOR = 0x2136 /* DW_AT_GNU_discriminator, which <dwarf.h> lacks */
};

typedef struct reader {
    const pk_elf_search *search;
    const pk_dwarf *dwarf;
    query_list *list;
    bool damaged;
    split_source splits;
    uint32_t missing_splits;
    const char *first_missing;
    /* The rest belongs to the unit that is being read. */
    Dwarf_Die root;
    PK_VECTOR(query *) queries;
    scope_list scopes;
    line_table lines;
    name_cache names;
    const char *producer;
    PK_VECTOR(pk_symbol) chain;
    pk_indexes discriminators;
} reader;

/* By the unit's own ranges, because clang writes no .debug_aranges. */
static void gather_queries(reader *self)
{
    self->queries.count = 0;
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(&self->root, at, &base, &start, &end)) > 0;) {
        query_span span = queries_between(self->list, start, end);
        for (query *inside = span.first; inside != span.end; inside++) {
            if (!inside->answered && !inside->in_unit) {
                inside->in_unit = true;
                pk_push(&self->queries, inside);
            }
        }
    }
}

static Dwarf_Word number_of(Dwarf_Die *entry, unsigned name, Dwarf_Word otherwise)
{
    Dwarf_Attribute attribute;
    dwarf_formudata(dwarf_attr(entry, name, &attribute), &otherwise);
    return otherwise;
}

static void answer(reader *self, query *subject)
{
    self->chain.count = self->discriminators.count = 0;
    uint32_t discriminator = subject->discriminator;
    pk_symbol next = {.file = subject->file, .line = subject->line};
    for (uint32_t i = subject->scope; i != PK_NONE; i = self->scopes.rows[i].parent) {
        Dwarf_Die *entry = &self->scopes.rows[i].entry;
        function_name names = names_of(&self->names, entry);
        next.name = names.name;
        next.linkage_name = names.linkage_name;
        next.start_line = names.start_line;
        bool outermost = self->scopes.rows[i].parent == PK_NONE;
        if (names.name || (outermost && subject->function != PK_NONE))
            pk_push(&self->chain, next);
        if (self->list->wants_discriminators && self->discriminators.count < self->chain.count) {
            pk_push(&self->discriminators, discriminator);
            discriminator = number_of(entry, CALL_DISCRIMINATOR, 0);
        }
        next.file = lines_file(&self->lines, number_of(entry, DW_AT_call_file, -1));
        next.line = number_of(entry, DW_AT_call_line, 0);
    }
    self->list->answer(self->list->asker, subject,
                       (inline_chain){self->chain.rows, self->chain.count,
                                      self->discriminators.rows, self->producer});
    subject->answered = true;
    subject->in_unit = false;
}

static void read_unit(reader *self, bool is_skeleton)
{
    gather_queries(self);
    if (!self->queries.count)
        return;
    self->damaged |= !lines_read(&self->lines, self->dwarf, &self->root, self->list);
    self->scopes.count = 0;
    split_unit split = {0};
    if (!is_skeleton)
        inlines_find(self->list, self->queries.count, &self->root, NULL, &self->scopes);
    else if (split_open(&self->splits, &self->root, &split))
        inlines_find(self->list, self->queries.count, &split.root, &split, &self->scopes);
    else if (!self->missing_splits++)
        self->first_missing = split_file_name(&self->root);
    Dwarf_Die *root = split.dwarf.handle ? &split.root : &self->root;
    if (self->list->wants_discriminators)
        self->producer = dwarf_formstring(dwarf_attr(root, DW_AT_producer, &(Dwarf_Attribute){0}));
    PK_EACH (subject, &self->queries)
        answer(self, *subject);
    lines_clear(&self->lines);
    names_clear(&self->names);
    split_close(&split);
}

static pk_error *read_units(const pk_elf_search *search, const pk_elf *owner, const pk_dwarf *dwarf,
                            query_list *list)
{
    reader self = {.search = search,
                   .dwarf = dwarf,
                   .list = list,
                   .splits = {.search = search, .owner = owner}};
    pk_cursor units = pk_dwarf_content(dwarf, ".debug_info");
    uint8_t type;
    int state;
    for (Dwarf_CU *unit = NULL; (state = dwarf_get_units(dwarf->handle, unit, &unit, NULL, &type,
                                                         &self.root, NULL)) == 0;) {
        self.damaged |= dwarf_tag(&self.root) == DW_TAG_invalid;
        if (type == DW_UT_compile || type == DW_UT_skeleton)
            read_unit(&self, type == DW_UT_skeleton);
        search->host->progress(search->host, "reading DWARF", dwarf_dieoffset(&self.root),
                               pk_cursor_left(&units));
    }
    if (self.missing_splits)
        pk_log(search->host, PK_LOG_WARNING,
               "%s lacks inlined functions where its split DWARF is missing (%u files, such as "
               "%s); put the .dwo files or %s.dwp in a folder and name that with --symbol-dir",
               search->module->name, self.missing_splits, self.first_missing, search->module->name);
    split_source_clear(&self.splits);
    pk_vector_clear(&self.queries);
    pk_vector_clear(&self.scopes);
    pk_vector_clear(&self.chain);
    pk_vector_clear(&self.discriminators);
    if (state < 0 || self.damaged)
        return pk_fail("%s: its DWARF is damaged, so some lines and inlined functions are missing",
                       owner->path);
    return NULL;
}

/* It may hold only strings, which libdw opens only beside a section that it takes for DWARF. */
static pk_error *open_supplement(const pk_elf *supplement, pk_dwarf *shared)
{
    if (pk_elf_section(supplement, ".debug_info", NULL))
        return pk_dwarf_open_units(supplement, shared);
    pk_cursor texts;
    pk_error *error = pk_elf_section_content(supplement, ".debug_str", &shared->arena, &texts);
    const pk_dwarf_section sections[] = {{".debug_str", texts}, {".debug_frame", texts}};
    return error ? error
                 : pk_dwarf_open_sections(supplement, sections, PK_COUNT_OF(sections), shared);
}

pk_error *units_answer(const pk_elf_search *search, const pk_elf *owner, query_list *list)
{
    PK_AUTO_ELF pk_elf *supplement = pk_elf_find_supplement(search, owner);
    PK_AUTO(pk_dwarf_close) pk_dwarf shared = {0};
    PK_AUTO(pk_dwarf_close) pk_dwarf dwarf = {0};
    pk_error *error = pk_dwarf_open_units(owner, &dwarf);
    if (!error && supplement)
        error = open_supplement(supplement, &shared);
    if (error || !dwarf.handle)
        return error;
    if (shared.handle)
        dwarf_setalt(dwarf.handle, shared.handle);
    else if (pk_elf_needs_supplement(owner))
        pk_log(search->host, PK_LOG_WARNING,
               "%s lacks inlined functions, because the dwz file of its DWARF is missing; "
               "--explain-symbols lists the paths that were tried",
               search->module->name);
    return read_units(search, owner, &dwarf, list);
}
