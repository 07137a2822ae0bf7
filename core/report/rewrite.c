#include "report/rewrite.h"

#include "model/edges.h"
#include "model/modules.h"

/* What processors see of a function in a stack, and where that came from. */
struct entry {
    pk_stack_entry shared;
    const char *name; /* as they were before the last processor */
    const char *file;
    uint32_t frame;
    uint32_t line; /* index into the origin's lines */
    uint32_t node; /* tells two neighbouring calls of one frame apart */
    uint32_t is_changed;
};

static uint32_t kept_lines(const struct rewrite *rewrite, const pk_frame *frame)
{
    return rewrite->detail.lines ? frame->line_count : 1;
}

static void add_entries(struct rewrite *rewrite, uint32_t index, uint32_t node)
{
    const struct names *names = rewrite->set.origin->names;
    const pk_frame *frame = &names->frames.rows[index];
    uint32_t past = frame->first_line + frame->line_count;
    for (uint32_t at = past - kept_lines(rewrite, frame); at < past; at++) {
        const pk_line *line = &names->lines.rows[at];
        const pk_function *function = &names->functions.rows[line->function].key;
        pk_stack_entry shared = {function->name,
                                 line->file,
                                 line->line,
                                 false,
                                 modules_get(rewrite->profile, frame->module),
                                 function->flags,
                                 frame->flags};
        pk_push(&rewrite->entries,
                (struct entry){shared, function->name, line->file, index, at, node, false});
    }
}

/* Interns what a processor changed, and takes out what it hid. Markers are not its to change. */
static bool take_changes(struct rewrite *rewrite, bool may_hide)
{
    const pk_line *lines = rewrite->set.origin->names->lines.rows;
    uint32_t kept = 0;
    bool is_changed = false;
    PK_EACH (entry, &rewrite->entries) {
        pk_stack_entry *shared = &entry->shared;
        bool is_marker = shared->function_flags & PK_FUNCTION_MARKER;
        if (shared->hidden && may_hide && !is_marker) {
            is_changed = true;
            continue;
        }
        if (is_marker || !shared->name || !*shared->name)
            shared->name = entry->name;
        if (shared->name != entry->name)
            shared->name = profile_text(rewrite->profile, shared->name);
        if (shared->file != entry->file)
            shared->file = profile_text(rewrite->profile, shared->file);
        entry->is_changed |=
            !is_marker && (shared->name != entry->name || shared->file != entry->file ||
                           shared->line != lines[entry->line].line);
        entry->name = shared->name;
        entry->file = shared->file;
        shared->hidden = false;
        is_changed |= entry->is_changed;
        rewrite->entries.rows[kept++] = *entry;
    }
    rewrite->entries.count = kept;
    return is_changed;
}

/* Returns false if the stack is dropped. */
static bool process(struct rewrite *rewrite, uint32_t flags, bool *is_changed)
{
    PK_EACH_ROW (struct stack_processor, processor, rewrite->processors) {
        pk_stack stack = {sizeof stack, flags, PK_ARRAY_OF(&rewrite->entries)};
        uint32_t drop = false;
        if (!rewrite->error)
            rewrite->error = pk_error_wrap(processor->call(processor->self, &stack, &drop),
                                           "processor %s", processor->name);
        if (rewrite->error || (drop && !(flags & PK_STACK_BRANCH_END)))
            return false;
        *is_changed |= take_changes(rewrite, !(flags & PK_STACK_BRANCH_END));
    }
    return true;
}

static uint32_t add_frame(struct rewrite *rewrite, pk_frame frame, const struct entry *entries,
                          uint32_t count)
{
    const struct names *origin = rewrite->set.origin->names;
    frame.line_count = 0;
    if (rewrite->left_out) /* the choice is made, also for a recording of this view */
        frame.flags &= ~(uint32_t)(PK_FRAME_RUNTIME | PK_FRAME_REPLACED);
    for (const struct entry *entry = entries; entry < entries + count; entry++) {
        pk_function function = origin->functions.rows[origin->lines.rows[entry->line].function].key;
        if (entry->name != function.name) {
            function.name = function.linkage_name = entry->name;
            function.flags &= ~(uint32_t)PK_FUNCTION_UNNAMED;
        }
        if (entry == &entries[count - 1])
            function.flags &= ~(uint32_t)PK_FUNCTION_INLINED;
        names_add_line(&rewrite->names, &frame, &function, entry->file, entry->shared.line);
    }
    pk_push(&rewrite->names.frames, frame);
    return rewrite->names.frames.count - 1;
}

/* The new frame for the entries that are left of one old frame. */
static uint32_t frame_of(struct rewrite *rewrite, struct entry *entries, uint32_t count)
{
    pk_frame frame = rewrite->set.origin->names->frames.rows[entries->frame];
    bool is_changed = count < kept_lines(rewrite, &frame);
    for (uint32_t i = 0; i < count; i++) {
        is_changed |= entries[i].is_changed;
        entries[i].node = 0;
    }
    uint32_t *known = &rewrite->frame_of_origin.rows[entries->frame];
    if (is_changed) {
        uint32_t variant =
            pk_array_pool_number(&rewrite->variants, (pk_array){entries, count, sizeof *entries});
        pk_fill(&rewrite->frame_of_variant, variant + 1);
        known = &rewrite->frame_of_variant.rows[variant];
        frame.flags |= PK_FRAME_SYMBOLIC; /* its names no longer follow from its address */
    }
    if (!*known)
        *known = add_frame(rewrite, frame, entries, count) + 1;
    return *known - 1;
}

/* For a stack whose every function is hidden. It has the spare row of `frame_of_origin`. */
static uint32_t empty_stack_frame(struct rewrite *rewrite)
{
    uint32_t *known = &rewrite->frame_of_origin.rows[rewrite->frame_of_origin.count - 1];
    if (!*known) {
        const char *name = profile_text(rewrite->profile, "[no stack]");
        pk_frame frame = {.module = modules_special(rewrite->profile, PK_MODULE_MARKER)};
        pk_function marker = {name, name, .module = frame.module, .flags = PK_FUNCTION_MARKER};
        names_add_line(&rewrite->names, &frame, &marker, NULL, 0);
        pk_push(&rewrite->names.frames, frame);
        *known = rewrite->names.frames.count;
    }
    return *known - 1;
}

static uint32_t add_stack(struct rewrite *rewrite)
{
    struct entry *entries = rewrite->entries.rows;
    PK_AUTO_VECTOR pk_indexes frames = {0};
    for (uint32_t first = 0, past = 0; first < rewrite->entries.count; first = past) {
        while (past < rewrite->entries.count && entries[past].node == entries[first].node)
            past++;
        pk_push(&frames, frame_of(rewrite, entries + first, past - first));
    }
    if (!frames.count)
        pk_push(&frames, empty_stack_frame(rewrite));
    return tree_add_stack(&rewrite->tree, frames.rows, frames.count);
}

/* PK_NONE if it is dropped. */
static uint32_t process_stack(struct rewrite *rewrite, uint32_t stack, uint32_t flags,
                              bool *is_changed)
{
    const pk_node *nodes = rewrite->set.origin->nodes.rows;
    rewrite->entries.count = 0;
    for (uint32_t node = stack; node != PK_NONE; node = nodes[node].parent) {
        if (rewrite->set.origin->names->frames.rows[nodes[node].frame].flags & rewrite->left_out)
            *is_changed = true;
        else
            add_entries(rewrite, nodes[node].frame, node);
    }
    return process(rewrite, flags, is_changed) ? add_stack(rewrite) : PK_NONE;
}

static uint32_t rewrite_stack(struct rewrite *rewrite, uint32_t stack)
{
    struct rewritten_stack *result = &rewrite->stack_of_origin[stack];
    if (!result->is_done)
        result->stack = process_stack(rewrite, stack, 0, &result->is_changed);
    result->is_done = true;
    return result->stack;
}

static void rewrite_edges(struct rewrite *rewrite, pk_array rows, edge_table *table)
{
    PK_AUTO_FREE uint32_t *known = pk_allocate(rewrite->frame_of_origin.count, sizeof *known);
    PK_EACH_ROW (struct edge_row, row, rows) {
        struct edge_key key = row->key;
        if (key.stack != PK_NONE && (key.stack = rewrite_stack(rewrite, key.stack)) == PK_NONE)
            continue;
        uint32_t *ends[] = {&key.from, &key.to, &key.before, &key.after};
        for (size_t i = 0; i < PK_COUNT_OF(ends); i++) {
            uint32_t frame = *ends[i];
            if (frame != PK_NONE && !known[frame]) {
                rewrite->entries.count = 0;
                add_entries(rewrite, frame, 0);
                process(rewrite, PK_STACK_BRANCH_END, &(bool){false});
                known[frame] = frame_of(rewrite, rewrite->entries.rows, rewrite->entries.count) + 1;
            }
            *ends[i] = frame == PK_NONE ? PK_NONE : known[frame] - 1;
        }
        key.thread = rewrite->thread_of_origin[key.thread];
        edges_add(table, key, row->count, row->mispredicted);
    }
}

static void rewrite_threads(struct rewrite *rewrite, pk_array threads)
{
    for (uint32_t i = 0; i < threads.count; i++) {
        pk_thread thread = *PK_ROW(pk_thread, threads, i);
        if (!rewrite->detail.ids)
            thread.pid = thread.tid = -1;
        if (!rewrite->detail.cpus)
            thread.cpu = -1;
        if (!rewrite->detail.times)
            thread.time = 0;
        pk_waker *waker = &thread.waker;
        if (!rewrite->detail.wakers)
            *waker = (pk_waker){0};
        if (waker->tid && (waker->stack = process_stack(rewrite, waker->stack, PK_STACK_WAKER,
                                                        &(bool){false})) == PK_NONE)
            *waker = (pk_waker){.name = waker->name};
        rewrite->thread_of_origin[i] = pk_table_intern(&rewrite->threads, &thread, NULL);
    }
}

pk_error *rewrite_stacks(struct rewrite *rewrite, const struct stack_set *origin)
{
    struct stack_set *set = &rewrite->set;
    *set = *origin;
    set->origin = origin;
    set->names = &rewrite->names;
    set->thread_of_origin = rewrite->thread_of_origin =
        pk_allocate(origin->threads.count, sizeof(uint32_t));
    set->stack_of_origin = rewrite->stack_of_origin =
        pk_allocate(origin->nodes.count, sizeof *set->stack_of_origin);
    pk_fill(&rewrite->frame_of_origin, origin->names->frames.count + 1);

    rewrite_threads(rewrite, origin->threads);
    PK_EACH_ROW (pk_weight, row, origin->weights) {
        pk_weight weight = *row;
        weight.thread = rewrite->thread_of_origin[row->thread];
        if ((weight.stack = rewrite_stack(rewrite, row->stack)) != PK_NONE)
            tree_add_weight(&rewrite->tree, weight);
    }
    if (rewrite->detail.edges) {
        rewrite_edges(rewrite, origin->branches, &rewrite->branches);
        rewrite_edges(rewrite, origin->ranges, &rewrite->ranges);
    }
    tree_seal(&rewrite->tree);
    set->threads = PK_ARRAY_OF(&rewrite->threads);
    set->nodes = PK_ARRAY_OF(&rewrite->tree.nodes);
    set->weights = PK_ARRAY_OF(&rewrite->tree.weights);
    set->branches = PK_ARRAY_OF(&rewrite->branches);
    set->ranges = PK_ARRAY_OF(&rewrite->ranges);
    return PK_TAKE(rewrite->error);
}

void rewrite_deinit(struct rewrite *rewrite)
{
    names_deinit(&rewrite->names);
    tree_deinit(&rewrite->tree);
    pk_table_clear(&rewrite->threads);
    pk_table_clear(&rewrite->branches);
    pk_table_clear(&rewrite->ranges);
    free(rewrite->thread_of_origin);
    free(rewrite->stack_of_origin);
    pk_vector_clear(&rewrite->frame_of_origin);
    pk_array_pool_clear(&rewrite->variants);
    pk_vector_clear(&rewrite->frame_of_variant);
    pk_vector_clear(&rewrite->entries);
}
