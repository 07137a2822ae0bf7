/* Self and inclusive figures of some subject, a function or a line, by track and event. */
#ifndef HTML_TOTALS_H
#define HTML_TOTALS_H

#include "base/table.h"
#include "payload.h"

#include <profkit/report.h>

typedef struct totals_key {
    uint32_t subject;
    uint32_t track;
    uint32_t event;
} totals_key;

typedef struct totals_row {
    totals_key key;
    pk_cell cell;
} totals_row;

/* A zeroed one is empty. */
typedef struct totals {
    PK_TABLE(totals_row) rows;
    PK_VECTOR(struct {
        uint32_t stack; /* the number of the last stack that had this subject */
        uint32_t row;   /* its last row + 1, which is most often its next one too */
    }) recent;
    uint32_t stack;
    uint32_t track;
    const pk_weight *weight;
} totals;

void totals_clear(totals *sums);

/* Begins a stack. However often a subject is in it, it counts once in the inclusive figures. */
void totals_begin(totals *sums, const pk_weight *weight, uint32_t track);
void totals_add(totals *sums, uint32_t subject, bool leaf);

/* Keeps the current stack out of a subject's inclusive figures. */
void totals_exempt(totals *sums, uint32_t subject);

/* Adds an array of totals_row as a table of columns. */
void totals_export(pk_array rows, const char *table, payload *out);

#endif
