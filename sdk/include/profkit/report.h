/*
 * The result of a run: report items, and the tables that they and the stacks index.
 *
 *   pk_weight ──▶ pk_thread
 *       └──▶ pk_node ──▶ pk_frame ──▶ pk_module
 *            (parent)       └──▶ pk_line (inline chain) ──▶ pk_function
 *
 * Texts in these tables are interned: equal texts have equal pointers.
 */
#ifndef PROFKIT_REPORT_H
#define PROFKIT_REPORT_H

#include "item.h"
#include "record.h"

#include <string.h>

enum pk_side {
    PK_SIDE_NONE = 0,
    PK_SIDE_BEFORE = 1,
    PK_SIDE_AFTER = 2
};

typedef struct pk_property {
    const char *key;
    const char *value;
    uint32_t flags; /* enum pk_property_flags */
    uint32_t reserved;
} pk_property;

typedef struct pk_source {
    const char *name;    /* a file's path; NULL for a live run */
    uint32_t flags;      /* enum pk_source_flags */
    uint32_t side;       /* enum pk_side */
    uint64_t duration;   /* the time observed, without pauses; 0 if unknown */
    pk_array command;    /* const char * */
    pk_array properties; /* pk_property */
    uint64_t start;      /* [2] when observation began, on its own clock */
    uint64_t end;        /* [2] when it last ended; `duration` is shorter if it had pauses */
    uint64_t samples;    /* [2] of all its events, once it has ended */
    uint32_t runs;       /* [2] how many runs it is the sum of; at least 1 */
    uint32_t reserved;
} pk_source;

enum pk_note_flags {
    /* It came up after collection, and will again if it still holds: do not store it. */
    PK_NOTE_OF_ANALYSIS = 1 << 0
};

/* Something that the reader should know: a warning or notice that was logged during the run. */
typedef struct pk_note {
    const char *text;
    uint32_t level; /* enum pk_log_level */
    uint32_t flags; /* enum pk_note_flags */
} pk_note;

#define PK_TRUNCATION_REASONS 16

/* [2] The samples of an event that pass a view's filters. It never grows. */
typedef struct pk_shown {
    uint64_t samples;
    uint64_t total;
    uint64_t truncated;
    uint64_t unnamed;
} pk_shown;

typedef struct pk_event {
    const char *name;
    const char *unit;   /* "ns", "count", or the PMU's own */
    const char *source; /* these three may be NULL; see pk_event_record */
    const char *category;
    const char *description;
    double scale;    /* a weight or count times this is in `unit` */
    uint32_t flags;  /* enum pk_event_flags */
    uint32_t side;   /* enum pk_side */
    uint32_t status; /* enum pk_status: whether `total` was measured */
    uint32_t reserved;
    uint64_t samples;
    uint64_t total; /* sample weights before filters; if only counted, the count */
    uint64_t base;  /* what shares are of: `total`, or with PK_VIEW_RELATIVE what is shown */
    uint64_t lost;  /* samples, as are the next three */
    uint64_t truncated;
    uint64_t unnamed;                             /* their leaf has no name */
    uint64_t joined;                              /* see PK_SAMPLE_JOINED */
    uint64_t throttled;                           /* times */
    uint64_t truncated_by[PK_TRUNCATION_REASONS]; /* by enum pk_truncation */
    pk_shown shown;                               /* [2] */
} pk_event;

typedef struct pk_metric {
    const char *name;
    const char *unit;        /* or NULL */
    const char *description; /* or NULL */
    uint32_t numerator;      /* index into the events; PK_NONE if there is no such event */
    uint32_t denominator;    /* likewise, and for the elapsed time */
    uint32_t flags;          /* enum pk_metric_flags */
    uint32_t reserved;
    double scale; /* value = scale * numerator / denominator, with the events' scales folded in */
} pk_metric;

enum pk_thread_flags {
    PK_THREAD_ABSENT = 1 << 0 /* [2] a source with symbolic frames gave it neither id nor name */
};

/*
 * Who ran. A thread has a row for each name that it had and each set of labels, and for each value
 * of the fields that only some views keep.
 */
typedef struct pk_thread {
    const char *comm;
    const char *process; /* the name of its main thread */
    int32_t pid;         /* -1 if unknown, or left out (see PK_EXPORTER_KEYS_ONLY), as is tid */
    int32_t tid;
    int32_t cpu;     /* -1 unless a view sorts by it */
    uint32_t run;    /* [2] in a diff, tells the sources apart; otherwise 0 */
    pk_array labels; /* [2] pk_label, by key. Equal sets have equal rows */
    uint32_t flags;  /* [2] enum pk_thread_flags */
    uint32_t runs;   /* [2] in a diff, those of its source; otherwise 0 */
    uint64_t time;   /* [2] if a view sorts by time: the start of a step, since its source began */
    pk_waker waker;  /* [2] of its waits, with PK_EXPORTER_WAKERS */
} pk_thread;

enum pk_function_flags {
    PK_FUNCTION_INLINED = 1 << 0,
    PK_FUNCTION_UNNAMED = 1 << 1, /* its name is made up: library+0xoffset */
    PK_FUNCTION_MARKER = 1 << 2,  /* [truncated] or [no stack] */
    /* [2] The user's own code, not a library's. A report without items needs PK_EXPORTER_OWN_CODE.
     */
    PK_FUNCTION_OWN = 1 << 3
};

/* See pk_symbol. In a diff, `name` has lost the suffixes that differ from build to build. */
typedef struct pk_function {
    const char *name;
    const char *linkage_name; /* never NULL */
    uint64_t start;
    uint64_t length;
    uint32_t module;
    uint32_t flags; /* enum pk_function_flags */
    uint32_t binding;
    uint32_t local_rank;
    uint32_t start_line; /* [2] */
    uint32_t reserved;
} pk_function;

typedef struct pk_line {
    const char *file; /* or NULL */
    uint32_t line;    /* or 0 */
    uint32_t function;
} pk_line;

/* One address in one module, or a symbolic frame. */
typedef struct pk_frame {
    uint64_t offset;     /* in the module; for [truncated], the enum pk_truncation */
    uint64_t address;    /* link-time address */
    uint64_t code_epoch; /* it also tells apart the symbolic frames of one offset */
    uint32_t module;
    uint32_t flags;      /* enum pk_frame_flags */
    uint32_t first_line; /* its inline chain in pk_report.lines, innermost first */
    uint32_t line_count; /* at least 1; the last line is in the function that was compiled here */
} pk_frame;

/* A stack is the index of its leaf's node. A parent comes before its children. */
typedef struct pk_node {
    uint32_t parent; /* PK_NONE for the outermost frame */
    uint32_t frame;
} pk_node;

/* All the samples of one event with one stack in one thread. */
typedef struct pk_weight {
    uint32_t stack;
    uint32_t thread;
    uint32_t event;
    uint32_t reserved;
    uint64_t samples;
    uint64_t weight; /* times the event's `scale`, it is in the event's `unit` */
} pk_weight;

/* A taken branch, or a range of code that ran straight from `from` to the instruction at `to`. */
typedef struct pk_edge {
    uint32_t from; /* frames */
    uint32_t to;
    uint32_t thread;
    uint32_t event;
    uint64_t count;
    uint64_t mispredicted;
    /* Of a range: the frames of the branch to `from`, and of the target of that at `to`. */
    uint32_t before; /* PK_NONE if unknown, as is `after` */
    uint32_t after;
} pk_edge;

typedef struct pk_count {
    uint64_t value; /* scaled for multiplexing; over repeated runs, the mean */
    uint64_t raw;
    uint64_t enabled;
    uint64_t running;
    double spread;   /* the standard deviation of `value` over repeated runs */
    uint32_t status; /* enum pk_status */
    uint32_t reserved;
} pk_count;

/* The counts of one scope, over the whole run or one interval. */
typedef struct pk_counter_row {
    int32_t pid; /* each -1 for "all" */
    int32_t tid;
    int32_t cpu;
    uint32_t flags;   /* enum pk_count_flags */
    const char *comm; /* or NULL */
    uint64_t begin;
    uint64_t end;
    pk_array counts;  /* pk_count, one for each event */
    pk_array metrics; /* pk_ratio, one for each metric */
} pk_counter_row;

/* [2] How often calls failed in one way. */
typedef struct pk_failure {
    const char *name; /* "ENOENT" */
    uint64_t calls;
} pk_failure;

/* [2] The calls of one function that pass a view's filters; see PK_EVENT_CALLS. */
typedef struct pk_latency {
    uint32_t event;
    uint32_t function;
    uint64_t calls;
    uint64_t errors;
    uint64_t total;
    uint64_t p50;
    uint64_t p90;
    uint64_t p99;
    uint64_t max;
    pk_array histogram; /* uint64_t: row N counts the calls from 2^N up to 2^(N+1) ns */
    pk_array failures;  /* pk_failure, the most frequent first */
    pk_array slowest;   /* pk_replayed_sample, the slowest first */
} pk_latency;

/* [2] An amount that rises and falls, such as the size of the heap. No filter applies to it. */
typedef struct pk_level {
    const char *name;
    const char *unit;
    uint64_t step;
    pk_array values; /* uint64_t: the highest in each step, from the start of a source on */
} pk_level;

typedef struct pk_report {
    uint32_t size;
    /*
     * The event for a format that holds one: the chosen one, or else the first with samples. Check
     * it against `events`, which may be empty. A diff has each event twice; see `comparisons`.
     */
    uint32_t main_event;
    const pk_view *view;
    pk_array sources; /* pk_source */
    pk_array notes;   /* pk_note */
    pk_array events;  /* pk_event: the recorded ones, then the derived ones */
    /* uint32_t: the one chosen (in a diff, on each side), or the usual ones. */
    pk_array shown_events;
    pk_array metrics;     /* pk_metric */
    pk_array modules;     /* const pk_module * */
    pk_array threads;     /* pk_thread */
    pk_array functions;   /* pk_function */
    pk_array lines;       /* pk_line */
    pk_array frames;      /* pk_frame */
    pk_array nodes;       /* pk_node */
    pk_array weights;     /* pk_weight: those that pass the view's filters */
    pk_array branches;    /* pk_edge: likewise, if PK_EXPORTER_EDGES or PK_VIEW_BRANCH asks */
    pk_array ranges;      /* pk_edge */
    pk_array counters;    /* pk_counter_row: the total, then scopes, then intervals; or empty */
    pk_array comparisons; /* pk_comparison: empty unless this is a diff */
    pk_array items;       /* pk_item, heaviest first; see PK_EXPORTER_NO_ITEMS */
    pk_array calls;       /* pk_call */
    uint32_t runs;        /* how many runs the counts are the mean of */
    uint32_t reserved;
    pk_array tables;    /* [2] pk_item_table, with PK_EXPORTER_TABLES */
    pk_array causes;    /* [2] pk_cause: of a diff, by comparison, the most telling first */
    pk_array latencies; /* [2] pk_latency, by event, the largest total first */
    pk_array levels;    /* [2] pk_level */
    /* [2] With PK_EXPORTER_ITEMS_ON_DEMAND these may be set, and `items` then has only a count. */
    const pk_item *(*make_item)(void *maker, uint32_t index);
    void *maker;
} pk_report;

/* [2] With PK_EXPORTER_ITEMS_ON_DEMAND, the result is on loan until the next call. */
static inline const pk_item *pk_report_item(const pk_report *report, uint32_t index)
{
    return PK_HAS(pk_report, report, maker) && report->make_item
               ? report->make_item(report->maker, index)
               : PK_ROW(pk_item, report->items, index);
}

static inline const pk_event *pk_report_event(const pk_report *report, uint32_t index)
{
    return PK_ROW(pk_event, report->events, index);
}

static inline const pk_module *pk_report_module(const pk_report *report, uint32_t index)
{
    return *PK_ROW(const pk_module *, report->modules, index);
}

static inline const pk_thread *pk_report_thread(const pk_report *report, uint32_t index)
{
    return PK_ROW(pk_thread, report->threads, index);
}

static inline const pk_function *pk_report_function(const pk_report *report, uint32_t index)
{
    return PK_ROW(pk_function, report->functions, index);
}

static inline const pk_frame *pk_report_frame(const pk_report *report, uint32_t index)
{
    return PK_ROW(pk_frame, report->frames, index);
}

static inline const pk_node *pk_report_node(const pk_report *report, uint32_t index)
{
    return PK_ROW(pk_node, report->nodes, index);
}

/* Line `depth` of a frame's inline chain; 0 is the innermost. */
static inline const pk_line *pk_frame_line(const pk_report *report, const pk_frame *frame,
                                           uint32_t depth)
{
    return PK_ROW(pk_line, report->lines, frame->first_line + depth);
}

/* The function that was compiled at a frame, whatever was inlined there. */
static inline const pk_function *pk_frame_function(const pk_report *report, const pk_frame *frame)
{
    const pk_line *outermost = pk_frame_line(report, frame, frame->line_count - 1);
    return pk_report_function(report, outermost->function);
}

/* [2] A line of a frame in the form that records and symbolizers use. */
static inline pk_symbol pk_line_symbol(const pk_report *report, const pk_line *line)
{
    const pk_function *function = pk_report_function(report, line->function);
    pk_symbol symbol = {function->name,
                        function->linkage_name == function->name ? NULL : function->linkage_name,
                        line->file,
                        line->line,
                        function->binding,
                        function->start,
                        function->length,
                        function->local_rank,
                        function->start_line};
    return symbol;
}

/* The value of a source's property, or NULL. */
static inline const char *pk_source_property(const pk_source *source, const char *key)
{
    for (uint32_t i = 0; i < source->properties.count; i++) {
        const pk_property *property = PK_ROW(pk_property, source->properties, i);
        if (!(property->flags & PK_PROPERTY_LABEL) && strcmp(property->key, key) == 0)
            return property->value;
    }
    return NULL;
}

/*
 * Walks a stack from its leaf outwards, inlined functions included:
 *
 *     for (pk_walk walk = pk_walk_start(report, stack); pk_walk_next(&walk);)
 *         use(walk.function->name);
 *
 * It never grows.
 */
typedef struct pk_walk {
    const pk_frame *frame;
    const pk_line *line;
    const pk_function *function;
    const pk_report *report;
    uint32_t next_node;
    uint32_t next_depth;
} pk_walk;

static inline pk_walk pk_walk_start(const pk_report *report, uint32_t stack)
{
    pk_walk walk = {NULL, NULL, NULL, report, stack, 0};
    return walk;
}

static inline int pk_walk_next(pk_walk *walk)
{
    if (walk->next_node == PK_NONE)
        return 0;
    const pk_node *node = pk_report_node(walk->report, walk->next_node);
    walk->frame = pk_report_frame(walk->report, node->frame);
    walk->line = pk_frame_line(walk->report, walk->frame, walk->next_depth);
    walk->function = pk_report_function(walk->report, walk->line->function);
    if (++walk->next_depth == walk->frame->line_count) {
        walk->next_node = node->parent;
        walk->next_depth = 0;
    }
    return 1;
}

/*
 * For formats that begin at the root. Returns how many functions a stack has, inlined ones too. If
 * they fit in `room`, it stores their indexes into pk_report.functions, outermost first.
 */
static inline size_t pk_stack_functions(const pk_report *report, uint32_t stack,
                                        uint32_t *functions, size_t room)
{
    size_t count = 0;
    for (pk_walk walk = pk_walk_start(report, stack); pk_walk_next(&walk);)
        count++;
    size_t left = count <= room ? count : 0;
    for (pk_walk walk = pk_walk_start(report, stack); left && pk_walk_next(&walk);)
        functions[--left] = walk.line->function;
    return count;
}

#endif
