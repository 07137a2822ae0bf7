/*
 * A function's instructions with their source lines and their samples, ready for any exporter to
 * show. Where there is no machine code, as for a script, the rows are source lines.
 *
 *     PK_AUTO(listings_clear) listing_set set = {host, report, source_folders};
 *     error = listings_choose(&set, "parse");
 *     listings_make(&set);
 */
#ifndef PROFKIT_LISTING_H
#define PROFKIT_LISTING_H

#include "base/pool.h"
#include "base/text.h"

#include <profkit/host.h>

#define LISTING_SKID_NOTE "A sample tends to land just after the slow instruction, not on it."

#define LISTING_SOURCE_DIR_OPTION                                                       \
    {                                                                                   \
        .name = "source-dir", .type = PK_OPTION_TEXTS,                                  \
        .help = "Look for the source files of annotated functions in this folder first" \
    }

enum row_kind {
    ROW_INSTRUCTION,
    ROW_SOURCE, /* above instructions it has no figures of its own */
    ROW_INLINED /* the instructions below it are of an inlined function */
};

struct listing_row {
    enum row_kind kind;
    const char *text; /* NULL if the source file or the code is missing */
    const char *file;
    uint32_t line;
    const char *function; /* the innermost one that is inlined here */
    const char *through;  /* the outermost, if that is another */
    uint64_t address;
    uint64_t target; /* of a jump within the function; or 0 */
    bool is_target;
    bool begins_loop;
    const char *callee; /* where a call or a jump out of the function leads */
    bool
        is_callee_sampled; /* the call is indirect, and this is its heaviest callee in the stacks */
    pk_cell *cells;        /* by event; NULL if it has no samples */
    uint64_t taken;        /* as a branch */
    uint64_t mispredicted;
};

struct listing {
    const pk_frame *frame; /* one of its own */
    const pk_function *function;
    pk_cell *totals; /* by event */
    PK_VECTOR(struct listing_row) rows;
    bool has_instructions;
    bool has_branches;
    const char *problem;  /* why it has no instructions, though it ran some */
    pk_texts newer_files; /* sources that were saved after the build */
    pk_texts missing_files;
    /* The rows of the hottest loop, if the function is long and that is a small part of it. */
    uint32_t loop_first;
    uint32_t loop_past;
};

/* Set the first four fields, and zero the rest. */
typedef struct listing_set {
    const pk_host *host;
    const pk_report *report;
    pk_array source_folders;
    bool omits_source_text;
    PK_VECTOR(struct listing) listings;
    pk_arena arena;
    pk_pool texts;
} listing_set;

/* Adds the functions that a user's name stands for. An error lists what may have been meant. */
pk_error *listings_choose(listing_set *set, const char *name);

/* Adds the functions with the most self weight in an event. */
void listings_choose_hottest(listing_set *set, uint32_t event, uint32_t count);

/* Adds the compiled functions that hold a function of this interned name, in this module. */
void listings_choose_holders(listing_set *set, const char *name, uint32_t module);

void listings_make(listing_set *set);

/* Makes those that the view asks for, and logs what is wrong with each. */
pk_error *listings_of_view(listing_set *set, const pk_host *host, const pk_report *report);

void listings_clear(listing_set *set);

/* A row as one line, without its figures and address. It lives in `scratch`. */
const char *listing_row_text(const struct listing_row *row, pk_scratch *scratch);

#endif
