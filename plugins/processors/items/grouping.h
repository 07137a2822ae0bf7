/*
 * An item is a context (who ran, as far as the view's keys tell threads apart) and a place (what
 * code, likewise). This numbers both, so that aggregation compares no texts.
 */
#ifndef PROFKIT_ITEMS_GROUPING_H
#define PROFKIT_ITEMS_GROUPING_H

#include "report.h"

struct context {
    struct {
        const char *comm;
        pk_array labels;
        uint64_t time;
        int32_t pid;
        int32_t tid;
        int32_t cpu;
        uint32_t reserved;
    } key;
};

struct place {
    struct PK_UNPADDED {
        const char *dso;
        const char *func;
        const char *file;
        uint64_t address; /* with PK_VIEW_BOUNDS and no addr key, the function's start */
        uint32_t line;
        uint32_t reserved;
    } key;
    uint32_t function; /* one that was not inlined, if there is any; PK_NONE without a func key */
    bool has_address;
};

/* Where a branch comes from. */
struct origin {
    struct {
        const char *dso;
        const char *func;
    } key;
};

struct grouping {
    PK_TABLE(struct context) contexts;
    PK_TABLE(struct place) places;
    PK_TABLE(struct origin) origins;
    uint32_t *context_of_thread;
    /* The places of each frame's inline chain; PK_NONE for code that does not pass the filters. */
    pk_indexes chains;
    uint32_t *chain_of_frame; /* where each begins, and one more for the end */
};

/* The places of a frame, innermost first. These tables are small enough to stay in the cache. */
static inline const uint32_t *grouping_chain(const struct grouping *grouping, uint32_t frame,
                                             uint32_t *count)
{
    const uint32_t *bounds = &grouping->chain_of_frame[frame];
    *count = bounds[1] - bounds[0];
    return &grouping->chains.rows[bounds[0]];
}

static inline uint32_t grouping_innermost(const struct grouping *grouping, uint32_t frame)
{
    return grouping->chains.rows[grouping->chain_of_frame[frame]];
}

void grouping_init(struct grouping *grouping, const struct report *report);
void grouping_deinit(struct grouping *grouping);

/* A module as items name it. */
const char *grouping_dso(const struct report *report, uint32_t module);

#endif
