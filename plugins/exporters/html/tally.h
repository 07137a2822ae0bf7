/* Self and inclusive figures of some subject, a function or a line, by track and event. */
#ifndef HTML_TALLY_H
#define HTML_TALLY_H

#include "base/table.h"
#include "payload.h"

#include <profkit/report.h>

typedef struct tally_key {
    uint32_t subject;
    uint32_t track;
    uint32_t event;
} tally_key;

typedef struct tally_row {
    tally_key key;
    pk_cell cell;
} tally_row;

/* A zeroed tally is empty. */
typedef struct tally {
    PK_TABLE(tally_row) rows;
    PK_VECTOR(struct {
        uint32_t stack; /* the number of the last stack that had this subject */
        uint32_t row;   /* its last row + 1, which is most often its next one too */
    }) recent;
    uint32_t stack;
    uint32_t track;
    const pk_weight *weight;
} tally;

void tally_clear(tally *sums);

/* Begins a stack. However often a subject is in it, it counts once in the inclusive figures. */
void tally_begin(tally *sums, const pk_weight *weight, uint32_t track);
void tally_add(tally *sums, uint32_t subject, bool leaf);

/* Keeps the current stack out of a subject's inclusive figures. */
void tally_exempt(tally *sums, uint32_t subject);

/* Adds an array of tally_row as a table of columns. */
void tally_export(pk_array rows, const char *table, payload *out);

#endif
