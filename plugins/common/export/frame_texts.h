/* The text of each frame in some format. It is made once, however many samples have the frame. */
#ifndef PROFKIT_EXPORT_FRAME_TEXTS_H
#define PROFKIT_EXPORT_FRAME_TEXTS_H

#include "base/vector.h"

#include <profkit/report.h>

/* Set the first three fields, and zero the rest. */
struct frame_texts {
    const pk_report *report;
    void (*write)(const void *context, const pk_frame *frame, FILE *stream);
    const void *context;
    PK_VECTOR(struct frame_text {
        char *text;
        size_t length;
    }) texts;
};

/* Adds the texts of a stack's frames to `out`, from its leaf, and at most `depth` of them. */
void frame_texts_add_stack(struct frame_texts *texts, uint32_t stack, uint32_t depth,
                           pk_bytes *out);

void frame_texts_deinit(struct frame_texts *texts);

#endif
