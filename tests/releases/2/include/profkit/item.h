/* Report items are the rows of a result. A view says how they are made and how to show them. */
#ifndef PROFKIT_ITEM_H
#define PROFKIT_ITEM_H

#include "abi.h"

enum pk_key {
    PK_KEY_COMM = 0,
    PK_KEY_PID = 1,
    PK_KEY_TID = 2,
    PK_KEY_CPU = 3,
    PK_KEY_DSO = 4,
    PK_KEY_FUNC = 5,
    PK_KEY_ADDR = 6,
    PK_KEY_SRCLINE = 7,
    PK_KEY_FROM_DSO = 8,
    PK_KEY_FROM_FUNC = 9,
    PK_KEY_LABELS = 10, /* [2] */
    PK_KEY_TIME = 11    /* [2] */
};

typedef struct pk_sort_key {
    const char *name; /* "func" */
    uint32_t key;     /* enum pk_key */
    uint32_t reserved;
} pk_sort_key;

enum pk_view_flags {
    PK_VIEW_CHILDREN = 1 << 0,    /* ranked by inclusive weight; callers are items too */
    PK_VIEW_RELATIVE = 1 << 1,    /* shares are of what passes the filters */
    PK_VIEW_CALL_STACK = 1 << 2,  /* items have call trees */
    PK_VIEW_BRANCH = 1 << 3,      /* items are taken branches, weighted by how often they ran */
    PK_VIEW_HIDE_COUNT = 1 << 4,  /* show shares alone */
    PK_VIEW_COMBINED = 1 << 5,    /* one table with a column for each event */
    PK_VIEW_BOUNDS = 1 << 6,      /* show the start, end and length of functions */
    PK_VIEW_PER_PROCESS = 1 << 7, /* a table for each process, with shares of that process */
    PK_VIEW_DIFF_SHARES = 1 << 8, /* a diff compares shares, not weights */
    PK_VIEW_FILTERED = 1 << 9     /* [2] it has a filter, so pk_event.shown may not be all */
};

typedef struct pk_view {
    uint32_t size;
    uint32_t flags; /* enum pk_view_flags */
    pk_array keys;  /* pk_sort_key */
    /* Items below this share of every shown event are gone. A table of one event applies it too. */
    double limit_percent;
    double call_limit_percent; /* likewise for the nodes of call trees */
    uint64_t time_step;        /* [2] in ns, with PK_KEY_TIME */
    const char *annotate;      /* [2] the function to list in place of items; "*" for the hottest */
} pk_view;

/* A value that was not measured is shown as such, never as 0. */
enum pk_status {
    PK_MEASURED = 0,
    PK_NOT_SUPPORTED = 1,
    PK_NOT_COUNTED = 2,
    PK_FEW_SAMPLES = 3 /* a ratio that has a value, but from too few samples to trust */
};

/* A ratio is PK_FEW_SAMPLES if either part has fewer samples, unless it is PK_EVENT_EXACT. */
#define PK_ENOUGH_SAMPLES 20

typedef struct pk_ratio {
    double value;
    uint32_t status; /* enum pk_status */
    uint32_t reserved;
} pk_ratio;

/* An item's part of one event. A recursive stack counts once in the inclusive figures. */
typedef struct pk_cell {
    uint64_t samples;
    uint64_t self;
    uint64_t inclusive;
    uint64_t inclusive_samples;
} pk_cell;

enum pk_change_flags {
    PK_CHANGE_NOISE = 1 << 0, /* no larger than `margin` */
    PK_CHANGE_ONLY_BEFORE = 1 << 1,
    PK_CHANGE_ONLY_AFTER = 1 << 2
};

/*
 * Self weights (inclusive with PK_VIEW_CHILDREN), or percentages with PK_VIEW_DIFF_SHARES.
 * Each side has the variance value * value / samples, times (1 - share) if it is a share, and none
 * if its event is PK_EVENT_EXACT; or else the variance between its runs, if that is larger. The
 * margin is pk_comparison.sigmas * sqrt(both variances). It never grows.
 */
typedef struct pk_change {
    double before;
    double after;
    double margin;  /* the difference that sampling alone can make */
    uint32_t flags; /* enum pk_change_flags */
    uint32_t reserved;
} pk_change;

/* One event on both sides of a diff. */
typedef struct pk_comparison {
    uint32_t before; /* indexes into pk_report.events */
    uint32_t after;
    pk_change total; /* always in weights, of what passes the filters */
    double sigmas;   /* from 3 upwards: the more rows, the likelier that one strays by chance */
} pk_comparison;

/* [2] A function that a cause calls, or its own instructions. */
typedef struct pk_cause_part {
    uint32_t function; /* PK_NONE for the latter */
    uint32_t reserved;
    pk_change change;
} pk_cause_part;

/* [2] */
enum pk_cause_flags {
    /* All that it does changed alike, as when it runs more often or gets more data. */
    PK_CAUSE_EVEN = 1 << 0
};

/* [2] A function that accounts for much of a diff's change. No stack counts for two of one sign. */
typedef struct pk_cause {
    uint32_t comparison;
    uint32_t function;
    uint32_t flags; /* enum pk_cause_flags */
    uint32_t reserved;
    double share;     /* from 0 to 1: of all that grew, or of all that shrank */
    pk_change change; /* with all that it calls */
    pk_array parts;   /* pk_cause_part: those that changed most */
    pk_array
        callers; /* uint32_t: the functions on the way to it that changed most, nearest first */
} pk_cause;

/* A node of a call tree. Siblings are sorted by their weight in the main event. */
typedef struct pk_call {
    uint32_t function;
    uint32_t first_child; /* indexes into pk_report.calls, or PK_NONE */
    uint32_t next_sibling;
    uint32_t reserved;
    pk_array weights; /* uint64_t, one for each event */
} pk_call;

enum pk_item_flags {
    PK_ITEM_INLINED = 1 << 0,   /* `func` was only ever seen inlined */
    PK_ITEM_NO_ADDRESS = 1 << 1 /* [2] its frames are symbolic, and `addr` means nothing */
};

/* Only the fields that the view's keys name are set: `func` is NULL after `--sort dso`. */
typedef struct pk_item {
    const char *comm;
    const char *dso; /* a module's path; in a diff, its last part */
    const char *func;
    const char *file; /* srcline, with `line`; NULL if unknown */
    const char *from_dso;
    const char *from_func;
    uint64_t addr; /* link-time address */
    int32_t pid;
    int32_t tid;
    int32_t cpu;
    uint32_t line;
    uint32_t flags;    /* enum pk_item_flags */
    uint32_t function; /* one of the functions behind `func`, or PK_NONE */
    uint32_t callers;  /* the first root of each call tree in pk_report.calls, or PK_NONE */
    uint32_t callees;
    pk_array cells;   /* pk_cell, one for each event */
    pk_array metrics; /* pk_ratio, one for each metric, if any has PK_METRIC_COLUMN */
    pk_array changes; /* pk_change, one for each comparison */
    pk_array labels;  /* [2] pk_label */
    uint64_t time;    /* [2] see pk_thread */
} pk_item;

/*
 * [2] The items of one table, ranked and limited for it. There is one for each comparison of a
 * diff; otherwise one for each shown event with samples, or with PK_VIEW_COMBINED for the main one.
 * PK_VIEW_PER_PROCESS divides each of the latter by process.
 */
typedef struct pk_item_table {
    uint32_t event;      /* whose shares it shows; in a diff, that of the side before */
    uint32_t comparison; /* or PK_NONE */
    int32_t pid;
    uint32_t reserved;
    const char *process; /* NULL unless it is the table of one process */
    uint64_t base;       /* what its shares are of */
    pk_array items;      /* uint32_t: indexes into pk_report.items */
} pk_item_table;

/* [2] Whether time is the first key. Items then come step by step, and by weight within each. */
static inline int pk_view_is_by_time(const pk_view *view)
{
    return view->keys.count && PK_ROW(pk_sort_key, view->keys, 0)->key == PK_KEY_TIME;
}

static inline const pk_cell *pk_item_cell(const pk_item *item, uint32_t event)
{
    return PK_ROW(pk_cell, item->cells, event);
}

#endif
