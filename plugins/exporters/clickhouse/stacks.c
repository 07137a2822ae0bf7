/* Rows of the tables `frames` and `stacks`. */
#include "writer.h"

static void put_module(pk_bytes *row, const pk_module_identity *module)
{
    bool is_marker = module->kind == PK_MODULE_MARKER, has_id = module->build_id_size;
    pk_put_number(row, is_marker ? PK_MODULE_SYMBOLIC : module->kind);
    pk_put_text(row, module->path);
    pk_put_text(row, pk_hex(module->build_id, module->build_id_size).text);
    pk_put_number(row, has_id ? 0 : module->inode);
    pk_put_number(row, has_id ? 0 : module->inode_generation);
}

static void put_symbols(pk_bytes *row, const pk_symbol *chain, uint32_t count)
{
#define PUT_COLUMN(put, member)          \
    pk_put_length(row, count);           \
    for (uint32_t i = 0; i < count; i++) \
    put(row, chain[i].member)
    PUT_COLUMN(pk_put_text, name);
    PUT_COLUMN(pk_put_text, linkage_name);
    PUT_COLUMN(pk_put_text, file);
    PUT_COLUMN(pk_put_number, line);
    PUT_COLUMN(pk_put_number, start_line);
}

static uint64_t write_frame(struct writer *self, uint32_t index)
{
    if (self->id_of_frame[index])
        return self->id_of_frame[index];
    const pk_report *report = self->report;
    pk_frame frame = *pk_report_frame(report, index);
    const pk_module_identity *module = &pk_report_module(report, frame.module)->identity;
    PK_AUTO_FREE pk_symbol *chain = pk_allocate(frame.line_count, sizeof *chain);
    for (uint32_t i = 0; i < frame.line_count; i++)
        chain[i] = pk_line_symbol(report, pk_frame_line(report, &frame, i));
    pk_symbol *outermost = &chain[frame.line_count - 1];
    if (pk_frame_function(report, &frame)->flags & PK_FUNCTION_UNNAMED) {
        /* Whoever reads it may have the symbols. */
        outermost->name = outermost->linkage_name = NULL;
    } else if (module->kind == PK_MODULE_ANONYMOUS) {
        /* Each process has its JIT code elsewhere, which would make every stack a new one. */
        frame.offset = frame.address = outermost->start = outermost->length = 0;
    }
    pk_bytes *row = &self->row;
    put_module(row, module);
    const uint64_t numbers[] = {frame.offset,         frame.address,     frame.flags,
                                outermost->start,     outermost->length, outermost->binding,
                                outermost->local_rank};
    pk_append(row, numbers, sizeof numbers);
    put_symbols(row, chain, frame.line_count);
    return self->id_of_frame[index] = write_row(self, PK_TABLE_FRAMES);
}

static uint64_t write_frames(struct writer *self, uint64_t truncation, const pk_numbers *frames)
{
    pk_put_number(&self->row, truncation);
    pk_put_length(&self->row, frames->count);
    pk_append(&self->row, frames->rows, frames->count * sizeof *frames->rows);
    return write_row(self, PK_TABLE_STACKS);
}

uint64_t write_stack(struct writer *self, uint32_t stack)
{
    if (self->id_of_stack[stack])
        return self->id_of_stack[stack];
    PK_AUTO_VECTOR pk_numbers frames = {0};
    uint64_t truncation = PK_STACK_WHOLE;
    for (uint32_t at = stack; at != PK_NONE;) {
        const pk_node *node = pk_report_node(self->report, at);
        const pk_frame *frame = pk_report_frame(self->report, node->frame);
        at = node->parent;
        if (at == PK_NONE && pk_frame_function(self->report, frame)->flags & PK_FUNCTION_MARKER)
            truncation = frame->offset;
        else
            pk_push(&frames, write_frame(self, node->frame));
    }
    return self->id_of_stack[stack] = write_frames(self, truncation, &frames);
}

uint64_t write_edge(struct writer *self, const pk_edge *edge)
{
    const uint32_t ends[] = {edge->from, edge->to, edge->before, edge->after};
    PK_AUTO_VECTOR pk_numbers frames = {0};
    for (size_t i = 0; i < PK_COUNT_OF(ends) && ends[i] != PK_NONE; i++)
        pk_push(&frames, write_frame(self, ends[i]));
    return write_frames(self, PK_STACK_WHOLE, &frames);
}
