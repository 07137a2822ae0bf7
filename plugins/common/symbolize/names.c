#include "symbolize/names.h"

#include "elf/demangle.h"

#include <dwarf.h>

enum {
    REFERENCE_LIMIT = 16, /* damaged references may form a loop */
    NESTING_LIMIT = 64
};

static const char *inherited_text(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(entry, name, &attribute));
}

static bool follow(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Die target;
    if (!dwarf_formref_die(dwarf_attr(entry, name, &attribute), &target))
        return false;
    *entry = target;
    return true;
}

static Dwarf_Die declaration_of(Dwarf_Die entry)
{
    for (int i = 0; i < REFERENCE_LIMIT; i++)
        if (!follow(&entry, DW_AT_abstract_origin) && !follow(&entry, DW_AT_specification))
            break;
    return entry;
}

/* Entries have no link to their parent, so the way to one is found from the top. */
static bool step_towards(name_cache *cache, Dwarf_Die *parent, const Dwarf_Die *goal)
{
    bool added;
    const void *key = parent->addr;
    __auto_type children = pk_table_put(&cache->child_lists, &key, &added);
    if (added) {
        children->first = cache->children.count;
        Dwarf_Die child;
        for (int end = dwarf_child(parent, &child); !end; end = dwarf_siblingof(&child, &child))
            pk_push(&cache->children, child);
        children->count = cache->children.count - children->first;
    }
    uint32_t low = children->first;
    for (uint32_t high = low + children->count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (cache->children.rows[middle].addr <= goal->addr)
            low = middle + 1;
        else
            high = middle;
    }
    if (low > children->first)
        *parent = cache->children.rows[low - 1];
    return low > children->first;
}

static const char *scope_name(Dwarf_Die *scope)
{
    const char *name = dwarf_diename(scope);
    if (name || dwarf_tag(scope) == DW_TAG_lexical_block)
        return name;
    return dwarf_tag(scope) == DW_TAG_namespace ? "(anonymous namespace)" : "{unnamed type}";
}

static bool is_cpp(int language)
{
    return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
           language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14;
}

/* Puts "outer::inner::" for the scopes around a declaration in the scratch. */
static void write_scopes(name_cache *cache, Dwarf_Die *declaration, int *steps_left)
{
    Dwarf_Die scope;
    if (!dwarf_diecu(declaration, &scope, NULL, NULL))
        return;
    cache->scratch.count = 0;
    while ((*steps_left)-- > 0 && step_towards(cache, &scope, declaration) &&
           scope.addr != declaration->addr) {
        /* A method's body lies outside its class. */
        Dwarf_Die declared = declaration_of(scope);
        if (declared.addr != scope.addr && dwarf_tag(&scope) == DW_TAG_subprogram)
            write_scopes(cache, &declared, steps_left);
        const char *name = scope_name(&scope);
        if (name)
            pk_text_append(&cache->scratch, "%s::", name);
    }
}

/*
 * The full name of a function without a linkage name. GCC gives none to C++ that is private to a
 * unit, such as a lambda, where a bare "operator()" would merge them all. In Ada the name itself is
 * mangled.
 */
static const char *qualified(name_cache *cache, Dwarf_Die *declaration, const char *name)
{
    Dwarf_Die unit;
    int language = dwarf_diecu(declaration, &unit, NULL, NULL) ? dwarf_srclang(&unit) : 0;
    if (language == DW_LANG_Ada83 || language == DW_LANG_Ada95)
        return pk_demangle_ada(name, &cache->scratch);
    if (!is_cpp(language))
        return name;
    int steps_left = NESTING_LIMIT;
    write_scopes(cache, declaration, &steps_left);
    return pk_text_append(&cache->scratch, "%s", name);
}

static function_name resolve_name(name_cache *cache, Dwarf_Die *entry)
{
    const char *linkage_name = inherited_text(entry, DW_AT_linkage_name);
    if (!linkage_name)
        linkage_name = inherited_text(entry, DW_AT_MIPS_linkage_name);
    const char *name = linkage_name ? pk_demangle(linkage_name, &cache->scratch) : NULL;
    const char *plain = inherited_text(entry, DW_AT_name);
    if (name == linkage_name && plain) {
        Dwarf_Die declaration = declaration_of(*entry);
        name = linkage_name ? plain : qualified(cache, &declaration, plain);
    }
    if (name && name == cache->scratch.rows)
        name = pk_arena_text(&cache->arena, name, strlen(name));
    Dwarf_Attribute attribute;
    Dwarf_Word line = 0;
    dwarf_formudata(dwarf_attr_integrate(entry, DW_AT_decl_line, &attribute), &line);
    return (function_name){name, pk_same_text(name, linkage_name) ? NULL : linkage_name, line};
}

function_name names_of(name_cache *cache, Dwarf_Die *entry)
{
    Dwarf_Die origin = *entry;
    if (dwarf_tag(entry) == DW_TAG_inlined_subroutine)
        follow(&origin, DW_AT_abstract_origin);
    bool added;
    const void *key = origin.addr;
    function_name *names = &pk_table_put(&cache->functions, &key, &added)->names;
    if (added)
        *names = resolve_name(cache, &origin);
    return *names;
}

void names_clear(name_cache *cache)
{
    pk_table_clear(&cache->functions);
    pk_table_clear(&cache->child_lists);
    pk_vector_clear(&cache->children);
    pk_arena_clear(&cache->arena);
    pk_vector_clear(&cache->scratch);
}
