/* What a profile says of the whole run: its `meta` and its `libs`. */
#ifndef PROFKIT_FIREFOX_META_H
#define PROFKIT_FIREFOX_META_H

#include "export/json.h"
#include "export/tracks.h"

/* Indexes into meta.categories. */
enum category {
    CATEGORY_OTHER,
    CATEGORY_NATIVE,
    CATEGORY_KERNEL,
    CATEGORY_INTERPRETED,
    CATEGORY_JIT,
    CATEGORY_COUNT
};

#define WAIT_MARKER "Wait"

/* The format's unit of time. */
static inline double milliseconds(double nanoseconds)
{
    return nanoseconds / 1e6;
}

cJSON *meta_create(const pk_report *report, const track_table *tracks);

/* One for each of the report's modules. */
cJSON *libs_create(const pk_report *report);

#endif
