/*
 * [2] A processor stands between the collectors and the exporters, with any of three calls.
 * Addresses get their names late, so each call sees something that the others cannot:
 *
 *     ordered records ─▶ record() ─▶ sum by stack ─▶ name ─▶ stack() ─▶ filter ─▶ report()
 *                        each sample,                        each distinct        each view
 *                        without names                       stack, no times
 *
 * Each call is optional. A processor runs if a pipeline lists it under `processors`, or as its
 * flags say. Processors run in the order of the pipeline, and each sees what the one before it
 * left. An error fails the exporters that depend on the processor, and their earlier files stay as
 * they were.
 */
#ifndef PROFKIT_PROCESSOR_H
#define PROFKIT_PROCESSOR_H

#include "error.h"
#include "report.h"
#include "sample.h"

/* One function of a stack. An inlined function has an entry of its own. */
typedef struct pk_stack_entry {
    /*
     * These four may be changed. Texts that the host gives are interned, and live as long as the
     * run, so a result can be cached by pointer. New ones need only last until the next call.
     */
    const char *name;
    const char *file; /* or NULL */
    uint32_t line;
    uint32_t hidden; /* 1 takes the entry out. If it was the leaf, its caller takes the weight */

    const pk_module *module;
    uint32_t function_flags; /* enum pk_function_flags */
    uint32_t frame_flags;    /* enum pk_frame_flags */
} pk_stack_entry;

enum pk_stack_flags {
    /* It is no stack, but the frame at one end of a branch. Only its names can be changed. */
    PK_STACK_BRANCH_END = 1 << 0,
    /* It is that of a pk_waker, and has no weight. If it is dropped, the waker has only a name. */
    PK_STACK_WAKER = 1 << 1
};

typedef struct pk_stack {
    uint32_t size;
    uint32_t flags;   /* enum pk_stack_flags */
    pk_array entries; /* pk_stack_entry, leaf first; see pk_stack_at() */
} pk_stack;

static inline pk_stack_entry *pk_stack_at(const pk_stack *stack, uint32_t index)
{
    return (pk_stack_entry *)(uintptr_t)pk_array_row(stack->entries, index);
}

enum pk_draft_flags {
    PK_DRAFT_SNAPSHOT = 1 << 0 /* the run goes on, so it is too early to warn of what is missing */
};

/* The report of one view, before its exporter gets it. */
typedef struct pk_draft pk_draft;
struct pk_draft {
    uint32_t size;
    uint32_t exporter_flags; /* they say which parts of the report will be read */
    pk_report *report;
    /* pk_weight: before the filters on code, so that an item can keep the weight of its callees. */
    pk_array unfiltered_weights;
    /* uint8_t, for each of the report's lines: 1 if it passes those filters. */
    pk_array line_passes;
    uint32_t ranking_event; /* what the user wants rows ranked by */
    uint32_t flags;         /* enum pk_draft_flags */
    /* Zeroed memory that lasts as long as the report. */
    void *(*allocate)(const pk_draft *draft, size_t size);
};

enum pk_processor_flags {
    /*
     * Its options are keys of the `report` section too, and so flags of every command that has a
     * view. It joins a run in which one of them is true or has a value. With a `record` call it
     * then runs before the pipeline's processors; otherwise after them, once for each exporter's
     * view. When it joins so, pk_host.option gives it the view's other keys too.
     */
    PK_PROCESSOR_VIEW = 1 << 0,
    /* It gets no samples, and costs almost nothing, until it calls pk_host.want_samples. */
    PK_PROCESSOR_ASKS_FOR_SAMPLES = 1 << 1,
    /* It joins every run, before the pipeline's processors. */
    PK_PROCESSOR_DEFAULT = 1 << 2
};

typedef struct pk_processor {
    uint32_t size;
    uint32_t flags; /* enum pk_processor_flags */

    /*
     * Sees definitions, and all timed records but edges in order, after each has taken effect. A
     * raw sample comes as a pk_sample, also if it lies outside the view's time. The call may
     *
     *   - set `*drop` to 1, for a sample or a custom record. A dropped sample counts nowhere;
     *   - change a sample's weight, or label it with pk_host.add_label;
     *   - emit custom records, and samples of the events that it has defined. They go on to the
     *     next processor at once. Such a pk_sample needs a header with its time and thread,
     *     an event and a weight. Its `stack` is that of an earlier sample, or PK_NONE. It may have
     *     labels and a waker, and inherits neither. Pass on that sample's PK_SAMPLE_JOINED. The
     *     host copies what is emitted.
     *
     * Every source that has samples has a span around them, and a pause ends one too. The last
     * record of such a source is the end of a span with PK_SPAN_IMPLIED: emit what is still held.
     */
    pk_error *(*record)(void *self, pk_record *record, uint32_t *drop);

    /*
     * Sees each distinct stack once, and once more for each snapshot. It may change the entries, or
     * set `*drop` to 1. The stack's samples then count only in the totals, as with any filter.
     */
    pk_error *(*stack)(void *self, const pk_stack *stack, uint32_t *drop);

    /*
     * Sees the report of each view. It may put tables of its own in the report's, as the bundled
     * processor `items` does, and what it logs becomes the report's notes.
     */
    pk_error *(*report)(void *self, const pk_draft *draft);
} pk_processor;

/* An extension that checks a diff for `fail-above`, by the event that its rows are ranked by. */
#define PK_DIFF_GATE "profkit.diff-gate/1"

typedef struct pk_diff_gate {
    uint32_t size;
    uint32_t reserved;
    /* An error if the inputs allow no verdict, as when a side has no samples. */
    pk_error *(*check_inputs)(const pk_report *report, uint32_t event);
    /* An error that names a growth above `percent`, if there is any beyond noise. */
    pk_error *(*check_growth)(const pk_report *report, uint32_t event, double percent);
} pk_diff_gate;

#endif
