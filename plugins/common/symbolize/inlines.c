#include "symbolize/inlines.h"

#include <dwarf.h>

enum {
    DEPTH_LIMIT = 1024
};

typedef struct walk {
    query_list *list;
    const split_unit *split;
    scope_list *scopes;
    uint32_t unassigned; /* queries with no function yet */
    bool searches_types; /* look for functions inside types and other functions too */
} walk;

static ptrdiff_t next_range(const walk *self, Dwarf_Die *entry, ptrdiff_t offset, Dwarf_Addr *base,
                            Dwarf_Addr *start, Dwarf_Addr *end)
{
    return self->split ? split_ranges(self->split, entry, offset, base, start, end)
                       : dwarf_ranges(entry, offset, base, start, end);
}

/* Moves the queries that the entry holds from `parent` to a new scope. PK_NONE if it holds none. */
static uint32_t assign_scope(walk *self, Dwarf_Die *entry, uint32_t parent)
{
    uint32_t index = self->scopes->count;
    uint32_t assigned = 0;
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;
    for (ptrdiff_t at = 0; (at = next_range(self, entry, at, &base, &start, &end)) > 0;) {
        query_span span = queries_between(self->list, start, end);
        for (query *inside = span.first; inside != span.end; inside++) {
            if (inside->in_unit && inside->scope == parent) {
                inside->scope = index;
                assigned++;
            }
        }
    }
    if (!assigned)
        return PK_NONE;
    if (parent == PK_NONE)
        self->unassigned -= assigned;
    pk_push(self->scopes, (scope){*entry, parent});
    return index;
}

static void visit_children(walk *self, Dwarf_Die *parent, uint32_t function, int depth);

/* `function` is the scope that the entry lies in, if that holds any query. */
static void visit(walk *self, Dwarf_Die *entry, uint32_t function, int depth)
{
    uint32_t inner = PK_NONE;
    bool enter = false;
    switch (dwarf_tag(entry)) {
    case DW_TAG_subprogram:
        inner = assign_scope(self, entry, PK_NONE);
        break;
    case DW_TAG_inlined_subroutine:
        inner = function == PK_NONE ? PK_NONE : assign_scope(self, entry, function);
        break;
    case DW_TAG_lexical_block:
    case DW_TAG_try_block:
    case DW_TAG_catch_block:
        inner = function;
        break;
    case DW_TAG_namespace:
    case DW_TAG_module:
        enter = true;
        break;
    default:
        break;
    }
    if (enter || inner != PK_NONE || self->searches_types)
        visit_children(self, entry, inner, depth + 1);
}

static void visit_children(walk *self, Dwarf_Die *parent, uint32_t function, int depth)
{
    Dwarf_Die child;
    if (depth > DEPTH_LIMIT || dwarf_child(parent, &child) != 0)
        return;
    do
        visit(self, &child, function, depth);
    while ((function != PK_NONE || self->unassigned) && dwarf_siblingof(&child, &child) == 0);
}

void inlines_find(query_list *list, uint32_t count, Dwarf_Die *root, const split_unit *split,
                  scope_list *scopes)
{
    walk self = {list, split, scopes, count, false};
    visit_children(&self, root, PK_NONE, 0);
    self.searches_types = true;
    if (self.unassigned)
        visit_children(&self, root, PK_NONE, 0);
}
