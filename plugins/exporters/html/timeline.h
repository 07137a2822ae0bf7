/*
 * The timeline, as two tables. A row of "series" is all that the page knows of a sample but its
 * time, and "cells" says when each series had how much.
 */
#ifndef HTML_TIMELINE_H
#define HTML_TIMELINE_H

#include "tracks.h"

#include <profkit/host.h>

/* What the other tables call the report's stacks and threads. */
typedef struct timeline_keys {
    const uint32_t *leaves;
    const uint32_t *site_paths;
    const uint32_t *tracks;
    const uint32_t *wakers;
} timeline_keys;

/* Why there can be no timeline: empty if that needs no telling, and NULL if there can. */
const char *timeline_obstacle(const pk_report *report);

pk_error *timeline_export(const pk_host *host, const pk_report *report, timeline_keys keys,
                          uint32_t cell_limit, payload *out);

#endif
