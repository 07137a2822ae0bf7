/*
 * An item is a context (who ran, as far as the view's keys tell threads apart) and a place (what
 * code, likewise). This numbers both, so that aggregation compares no texts.
 */
#ifndef CORE_REPORT_GROUPING_H
#define CORE_REPORT_GROUPING_H

#include "report/report.h"

struct context {
    struct {
        const char *comm;
        int32_t pid;
        int32_t tid;
        int32_t cpu;
        uint32_t reserved;
    } key;
};

struct place {
    struct {
        const char *dso;
        const char *func;
        const char *file;
        uint64_t address; /* with PK_VIEW_BOUNDS and no addr key, the function's start */
        uint32_t line;
        uint32_t reserved;
    } key;
    uint32_t function; /* one that was not inlined, if there is any; PK_NONE without a func key */
};

struct grouping {
    PK_TABLE(struct context) contexts;
    PK_TABLE(struct place) places;
    uint32_t *context_of_thread;
    uint32_t *place_of_line; /* PK_NONE for code that does not pass the filters */
};

void grouping_init(struct grouping *grouping, const struct report *report);
void grouping_deinit(struct grouping *grouping);

/* A module as items name it. */
const char *grouping_dso(const struct report *report, uint32_t module);

#endif
