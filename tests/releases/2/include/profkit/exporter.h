/*
 * An exporter writes a result. It takes any of three things: records as collectors emit them,
 * records in order, and the final report. After an error it gets no more calls, and its files are
 * dropped; the other exporters go on.
 */
#ifndef PROFKIT_EXPORTER_H
#define PROFKIT_EXPORTER_H

#include "error.h"
#include "name.h"
#include "report.h"
#include "sample.h"

enum pk_exporter_flags {
    /* It writes for people, and may share standard output with the target. */
    PK_EXPORTER_FOR_PEOPLE = 1 << 0,
    /* Its output must not go to a terminal. */
    PK_EXPORTER_BINARY = 1 << 1,
    /*
     * Its output is a recording: private to its owner, written under its final name so that it
     * survives a crash, and kept after an error. An earlier one becomes NAME.old.
     */
    PK_EXPORTER_RECORDING = 1 << 2,
    /* It opens every file itself, with pk_host.open_output. */
    PK_EXPORTER_OWN_FILES = 1 << 3,
    /* It reads pk_report.branches and ranges, or the branches of samples. */
    PK_EXPORTER_EDGES = 1 << 4,
    /* It reads pk_record.origin. */
    PK_EXPORTER_ORIGINS = 1 << 5,
    /* The rest save time and memory. It does not read pk_report.items: */
    PK_EXPORTER_NO_ITEMS = 1 << 6,
    /* It reads no pid or tid unless the view has that key: */
    PK_EXPORTER_KEYS_ONLY = 1 << 7,
    /* It reads no inline chain, file or line: */
    PK_EXPORTER_NO_LINES = 1 << 8,
    /* Its `records` call has no use for timed records, and may not get them: */
    PK_EXPORTER_DEFINITIONS_ONLY = 1 << 9,
    /* [2] It calls pk_host.replay, so the host must keep every sample. */
    PK_EXPORTER_REPLAY = 1 << 10,
    /* [2] It reads pk_report.tables. */
    PK_EXPORTER_TABLES = 1 << 11,
    /*
     * [2] Its stream is saved to be reported on later. If any filter applies, each source therefore
     * gets the property `filtered`, and the derived events come too, with their samples.
     */
    PK_EXPORTER_SAVES_DERIVED = 1 << 12,
    /* [2] It needs addresses, so it always gets native frames in place of a runtime's. */
    PK_EXPORTER_NATIVE = 1 << 13,
    /* [2] The start of its output is of use alone, so a reader who closes the pipe is no error. */
    PK_EXPORTER_MAY_BE_CUT = 1 << 14,
    /* [2] It reads pk_thread.waker. */
    PK_EXPORTER_WAKERS = 1 << 15,
    /* [2] It reads frames but no stack, so the host may leave out callers, to bound its memory.
     */
    PK_EXPORTER_NO_STACKS = 1 << 16,
    /* [2] Events with PK_EVENT_PART are shown to it without being chosen. */
    PK_EXPORTER_PARTS = 1 << 17,
    /* [2] It reads PK_FUNCTION_OWN. */
    PK_EXPORTER_OWN_CODE = 1 << 18,
    /*
     * [2] It takes over the terminal, and may handle signals to give it back. In a live run, each
     * of its snapshots has only the samples since the last one, and no inline chains. The host then
     * forgets their stacks, so any other exporter must have PK_EXPORTER_NO_STACKS.
     */
    PK_EXPORTER_SCREEN = 1 << 19,
    /* [2] It shows the labels of single samples; see PK_WANTS_LABELS. */
    PK_EXPORTER_LABELS = 1 << 20,
    /* [2] It reads pk_report.latencies, although it has PK_EXPORTER_NO_ITEMS. */
    PK_EXPORTER_LATENCIES = 1 << 21,
    /* [2] It gets both a runtime's frames and the native ones that they replace. */
    PK_EXPORTER_ALL_FRAMES = 1 << 22,
    /* [2] It gets each item from pk_report_item, so a million of them need not be made at once. */
    PK_EXPORTER_ITEMS_ON_DEMAND = 1 << 23
};

typedef struct pk_exporter {
    uint32_t size;
    uint32_t flags;             /* enum pk_exporter_flags */
    const char *default_output; /* NULL for standard output */
    const char *suffix;         /* of its files, such as ".json" */

    /* Called once the output is open, before anything is collected. Each call is optional. */
    pk_error *(*begin)(void *self);

    /* A batch of `const pk_record *`, untouched and in the order of their emission. */
    pk_error *(*source_records)(void *self, pk_array batch);

    /*
     * A batch of `const pk_record *`: definitions, and timed records in order, with a pk_sample in
     * place of each raw sample. Derived events have no samples here. During a live run an empty
     * batch comes ten times a second: flush then.
     *
     * The samples are those of the view. If it filters by more than time, or a processor rewrites
     * stacks, names are needed first: the host then keeps the stream in a temporary file, and all
     * of it comes just before the report, without its names records.
     */
    pk_error *(*records)(void *self, pk_array batch);

    /* The last call. */
    pk_error *(*report)(void *self, const pk_report *report);

    /*
     * [2] A live run was asked for output, and goes on. `records` has had all up to the end of a
     * span at that moment, and `report` is a snapshot. The host finishes the files that this call
     * opens, and tells whoever asked of the last one. An error fails only this request.
     */
    pk_error *(*save)(void *self, const pk_report *report);
} pk_exporter;

#endif
