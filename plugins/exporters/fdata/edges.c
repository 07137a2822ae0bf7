/*
 * Makes a profile of branches and of the straight runs between them. BOLT wants a count for every
 * border between blocks that a run crosses, and only disassembly finds those borders. So runs go
 * to BOLT as they are, unless it has rewritten the binary: then its table lists the borders.
 */
#include "profile.h"

#include <inttypes.h>

/* The letters that start pre-aggregated lines. */
enum edge_kind {
    BRANCH = 'B',
    RUN = 'F',
    RUN_AFTER_RETURN = 'f' /* entered from another function, so the call before it fell through */
};

typedef struct PK_UNPADDED edge_key {
    uint64_t kind;
    place from; /* in pre-aggregated form: no function, and the address as the offset */
    place to;
} edge_key;

typedef struct edge {
    edge_key key;
    uint64_t count;
    uint64_t mispredicted;
} edge;

typedef PK_TABLE(edge) edge_table;

static void add_edge(edge_table *edges, edge_key key, const pk_edge *counted)
{
    edge *sum = pk_table_put(edges, &key, NULL);
    sum->count += counted->count;
    sum->mispredicted += key.kind == BRANCH ? counted->mispredicted : 0;
}

static bool is_return(const pk_binary *file, uint64_t address)
{
    enum {
        X86_RET = 0xc3,
        X86_RET_AND_POP = 0xc2,
        X86_REP = 0xf3,
        X86_BND = 0xf2,
        ARM64_RET_TOP_HALF = 0xd65f /* ret, retaa and retab */
    };
    const pk_elf *elf = file->elf;
    pk_cursor code = pk_binary_code(file, address);
    if (elf->header.e_machine == EM_AARCH64)
        return pk_cursor_u32(&code) >> 16 == ARM64_RET_TOP_HALF;
    uint8_t opcode = pk_cursor_u8(&code);
    if (opcode == X86_REP || opcode == X86_BND)
        opcode = pk_cursor_u8(&code);
    return elf->header.e_machine == EM_X86_64 && (opcode == X86_RET || opcode == X86_RET_AND_POP);
}

/* Returns whether the branch is part of the profile. */
static bool add_branch(const binary *target, const pk_edge *branch, edge_table *edges)
{
    uint64_t from = pk_binary_address(&target->file, branch->from),
             to = pk_binary_address(&target->file, branch->to);
    edge_key key = {BRANCH, binary_source_place(target, from), binary_place(target, to)};
    if (!key.from.function && !key.to.function)
        return false;
    if (!target->rewritten)
        key = (edge_key){BRANCH, {NULL, from}, {NULL, to}};
    else if (is_return(&target->file, from))
        return false;
    add_edge(edges, key, branch);
    return true;
}

/* Adds a fall-through for each border between blocks that the run crosses. */
static void add_crossings(const binary *target, const function *holder, uint64_t from, uint64_t to,
                          const pk_edge *run, edge_table *edges)
{
    const translation *table = &target->translation;
    const code_part *part = pk_table_find(&table->parts, &holder->start);
    const landmark *block = part ? translation_find(table, part, from - holder->start) : NULL;
    const char *name = binary_place(target, from).function;
    if (!block || !name)
        return;
    while (block->is_branch && block != &table->landmarks.rows[part->first])
        block--;
    const landmark *last = translation_find(table, part, to - holder->start);
    for (const landmark *next = block + 1; last && next <= last; next++) {
        if (next->is_branch)
            continue;
        add_edge(edges, (edge_key){BRANCH, {name, block->original}, {name, next->original}},
                 &(pk_edge){.count = run->count});
        block = next;
    }
}

static void add_run(const binary *target, const pk_edge *run, edge_table *edges)
{
    uint64_t from, to;
    if (!pk_binary_range(&target->file, run, &from, &to))
        return;
    const function *holder = functions_find(&target->functions, from);
    if (!holder || functions_find(&target->functions, to) != holder)
        return;
    if (target->rewritten) {
        add_crossings(target, holder, from, to, run, edges);
        return;
    }
    bool from_outside =
        run->before != PK_NONE &&
        functions_find(&target->functions, pk_binary_address(&target->file, run->before)) != holder;
    add_edge(edges, (edge_key){from_outside ? RUN_AFTER_RETURN : RUN, {NULL, from}, {NULL, to}},
             run);
}

static int compare_edges(const void *left, const void *right)
{
    const edge_key *a = left, *b = right;
    int order = PK_COMPARE(a->kind, b->kind);
    order = order ? order : compare_places(a->from, b->from);
    return order ? order : compare_places(a->to, b->to);
}

static void write_pre_aggregated(pk_scratch *text, const edge *line)
{
    /* BOLT 19 looks an address up even after X:, so what is outside must be 0. */
    uint64_t from = line->key.from.offset, to = line->key.to.offset;
    pk_text_append(text, "%c %s%" PRIx64 " %s%" PRIx64 " %" PRIu64, (char)line->key.kind,
                   from ? "" : "X:", from, to ? "" : "X:", to, line->count);
    if (line->key.kind == BRANCH)
        pk_text_append(text, " %" PRIu64, line->mispredicted);
    pk_text_append(text, "\n");
}

static void write_place(pk_scratch *text, place end)
{
    pk_text_append(text, "%d %s %" PRIx64 " ", end.function != NULL,
                   end.function ? end.function : "[unknown]", end.offset);
}

static void write_fdata(pk_scratch *text, const edge *line)
{
    write_place(text, line->key.from);
    write_place(text, line->key.to);
    pk_text_append(text, "%" PRIu64 " %" PRIu64 "\n", line->mispredicted, line->count);
}

profile profile_of_edges(const binary *target, uint32_t event)
{
    profile made = {.form = target->rewritten ? FORM_EDGES : FORM_PRE_AGGREGATED};
    PK_AUTO_TABLE edge_table edges = {0};
    PK_EACH_ROW (pk_edge, branch, target->file.report->branches)
        if (branch->event == event && add_branch(target, branch, &edges))
            made.count += branch->count;
    PK_EACH_ROW (pk_edge, run, target->file.report->ranges)
        if (run->event == event)
            add_run(target, run, &edges);

    PK_AUTO_VECTOR PK_VECTOR(edge) sorted = {0};
    pk_append(&sorted, edges.rows, edges.count);
    pk_sort(&sorted, compare_edges);
    if (target->rewritten)
        pk_text_append(&made.text, "boltedcollection\n");
    PK_EACH (line, &sorted)
        (target->rewritten ? write_fdata : write_pre_aggregated)(&made.text, line);
    return made;
}
