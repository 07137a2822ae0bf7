/* The recent past of a live run, as a report of its own, in which older samples count ever less. */
#ifndef PROFKIT_TOP_RECENT_H
#define PROFKIT_TOP_RECENT_H

#include "base/table.h"

#include <profkit/report.h>

/* Its samples and weights are this many times the true ones, so that they can fade in integers. */
#define RECENT_SCALE 1024

struct recent {
    pk_report report;
    double seconds; /* the time that it covers, faded likewise */
    PK_VECTOR(pk_event) events;
    pk_indexes shown_events;
    PK_VECTOR(const pk_module *) modules;
    PK_TABLE(struct { pk_thread key; }) threads;
    PK_TABLE(struct { pk_function key; }) functions;
    PK_VECTOR(pk_line) lines;
    PK_VECTOR(pk_frame) frames;
    PK_TABLE(struct {
        struct PK_UNPADDED frame_key {
            uint64_t offset;
            uint64_t code_epoch;
            pk_line innermost;
            uint32_t flags;
            uint32_t line_count;
        } key;
    }) frame_keys;
    PK_TABLE(struct { pk_node key; }) nodes;
    PK_VECTOR(pk_weight) weights;
    PK_TABLE(struct { uint32_t key[3]; }) weight_keys;
};

/* `earlier` may be NULL. Its samples are multiplied by `fading`, and dropped once they are faint.
 */
struct recent *recent_create(const struct recent *earlier, double fading, const pk_report *snapshot,
                             double seconds);

void recent_destroy(struct recent *self);

#endif
