#include "tables.h"

#include "meta.h"

uint32_t tables_string(struct tables *tables, const char *text)
{
    return text ? pk_table_intern(&tables->strings, &text, NULL) : PK_NONE;
}

static uint32_t func_of(struct tables *tables, const pk_line *line)
{
    const pk_function *function = pk_report_function(tables->report, line->function);
    uint32_t resource = pk_table_intern(&tables->resources, &function->module, NULL);
    tables->resources.rows[resource].name =
        tables_string(tables, pk_report_module(tables->report, function->module)->name);
    struct func func = {{tables_string(tables, function->name), resource},
                        tables_string(tables, line->file),
                        function->start_line ?: PK_NONE};
    bool added;
    uint32_t index = pk_table_intern(&tables->funcs, &func.key, &added);
    if (added)
        tables->funcs.rows[index] = func;
    return index;
}

static enum category category_of(const pk_report *report, const pk_frame *frame)
{
    uint32_t kind = pk_report_module(report, frame->module)->identity.kind;
    if (frame->flags & PK_FRAME_INTERPRETED)
        return CATEGORY_INTERPRETED;
    if (frame->flags & PK_FRAME_JIT || kind == PK_MODULE_ANONYMOUS)
        return CATEGORY_JIT;
    if (kind == PK_MODULE_KERNEL || kind == PK_MODULE_KERNEL_MODULE)
        return CATEGORY_KERNEL;
    return kind == PK_MODULE_FILE || kind == PK_MODULE_VDSO ? CATEGORY_NATIVE : CATEGORY_OTHER;
}

static uint32_t add_calls(struct tables *tables, uint32_t prefix, const pk_frame *frame)
{
    enum category category = category_of(tables->report, frame);
    for (uint32_t depth = frame->line_count; depth-- > 0;) {
        bool added;
        uint32_t key = frame->first_line + depth;
        struct stack stack = {{prefix, pk_table_intern(&tables->frames, &key, &added)}, category};
        const pk_line *line = pk_frame_line(tables->report, frame, depth);
        if (added)
            tables->frames.rows[stack.key.frame] =
                (struct frame){key, func_of(tables, line), line->line ?: PK_NONE,
                               frame->line_count - 1 - depth, category};
        prefix = pk_table_intern(&tables->stacks, &stack.key, NULL);
        tables->stacks.rows[prefix] = stack;
    }
    return prefix;
}

uint32_t tables_stack(struct tables *tables, uint32_t node)
{
    PK_AUTO_VECTOR pk_indexes pending = {0};
    for (; node != PK_NONE && !pk_table_find(&tables->nodes, &node);
         node = pk_report_node(tables->report, node)->parent)
        pk_push(&pending, node);
    uint32_t stack = node == PK_NONE ? PK_NONE : pk_table_put(&tables->nodes, &node, NULL)->stack;
    while (pending.count) {
        node = pending.rows[--pending.count];
        uint32_t frame = pk_report_node(tables->report, node)->frame;
        stack = add_calls(tables, stack, pk_report_frame(tables->report, frame));
        pk_table_put(&tables->nodes, &node, NULL)->stack = stack;
    }
    return stack;
}

void tables_deinit(struct tables *tables)
{
    pk_table_clear(&tables->strings);
    pk_table_clear(&tables->resources);
    pk_table_clear(&tables->funcs);
    pk_table_clear(&tables->frames);
    pk_table_clear(&tables->stacks);
    pk_table_clear(&tables->nodes);
}
