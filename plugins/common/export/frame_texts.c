#include "export/frame_texts.h"

static void make_text(const struct frame_texts *texts, uint32_t frame, struct frame_text *result)
{
    FILE *stream = open_memstream(&result->text, &result->length);
    if (stream)
        texts->write(texts->context, pk_report_frame(texts->report, frame), stream);
    if (!stream || fclose(stream) != 0)
        pk_out_of_memory();
}

void frame_texts_add_stack(struct frame_texts *texts, uint32_t stack, uint32_t depth, pk_bytes *out)
{
    pk_fill(&texts->texts, texts->report->frames.count);
    for (; stack != PK_NONE && depth; depth--) {
        const pk_node *node = pk_report_node(texts->report, stack);
        struct frame_text *known = &texts->texts.rows[node->frame];
        if (!known->text)
            make_text(texts, node->frame, known);
        pk_append(out, known->text, known->length);
        stack = node->parent;
    }
}

void frame_texts_deinit(struct frame_texts *texts)
{
    PK_EACH (known, &texts->texts)
        free(known->text);
    pk_vector_clear(&texts->texts);
}
