/* What the files of this library share while they make listings. */
#ifndef PROFKIT_LISTING_MAKING_H
#define PROFKIT_LISTING_MAKING_H

#include "code/code.h"
#include "listing/listing.h"
#include "source/text.h"

/* Equal for the frames of one listing. */
struct PK_UNPADDED listing_key {
    const char *name;
    uint64_t start;
    uint64_t module;
};

static inline struct listing_key listing_key_of(const pk_report *report, const pk_frame *frame)
{
    const pk_function *function = pk_frame_function(report, frame);
    return (struct listing_key){function->name, code_is_native(report, frame) ? function->start : 0,
                                frame->module};
}

typedef PK_TABLE(struct source_row {
    const char *key;
    source_text text;
}) source_table;

struct making {
    listing_set *set;
    uint32_t *listing_of_frame; /* PK_NONE for a frame of no listing */
    uint32_t *row_of_frame;     /* likewise */
    source_table sources;
};

/* Gives rows to the listings of one module that have machine code. */
void instructions_add(struct making *making, uint32_t module);

/* Gives rows to a listing that has none: its sampled lines among their neighbours, or else
 * addresses. */
void sources_add(struct making *making, uint32_t index);

/* A row for a line, with its text if that is at hand. */
struct listing_row sources_row(struct making *making, struct listing *listing, const char *file,
                               uint32_t line);

#endif
