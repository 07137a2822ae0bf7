/*
 * One profile of another tool, in memory. A reader parses a file into it, and emit.h hands it to
 * the host. So a file is checked whole before the host sees any of it, and may list its frames,
 * stacks and samples in any order.
 *
 * The first failure stays in `error`, and every call is harmless after it. A reader therefore only
 * checks `error` in its loops. A zeroed import is empty.
 */
#ifndef PROFKIT_IMPORT_IMPORT_H
#define PROFKIT_IMPORT_IMPORT_H

#include "base/pool.h"

#include <profkit/host.h>

/* What a small file can expand to. Each limit is for one file. */
#define PK_IMPORT_SAMPLE_LIMIT 20000000
#define PK_IMPORT_FRAME_LIMIT 4000000
#define PK_IMPORT_NODE_LIMIT 20000000            /* of the call tree */
#define PK_IMPORT_FRAME_USE_LIMIT 500000000      /* the depths of all samples together */
#define PK_IMPORT_TEXT_LIMIT (UINT64_C(2) << 30) /* names and labels, counted at each use */

#define PK_IMPORT_ROOT PK_NONE /* the empty stack */

/* For a stack that was cut off, if the file does not say why. */
#define PK_IMPORT_TRUNCATED (PK_TRUNCATION_REASONS - 1)

typedef struct pk_import_sample {
    uint64_t time; /* since the profile began */
    uint64_t weight;
    uint64_t count; /* how many samples it stands for */
    uint32_t event;
    uint32_t stack;
    uint32_t thread; /* from pk_import_add_thread, or 0 for none */
    uint32_t labels; /* from pk_import_add_labels, or 0 for none */
    uint32_t truncation;
} pk_import_sample;

/* A taken branch, or with `is_range` code that ran straight; see pk_edge. */
typedef struct pk_import_edge {
    uint32_t frames[4]; /* from, to, before and after. The last two may be PK_NONE */
    uint32_t event;
    uint32_t thread;
    uint64_t count;
    uint64_t mispredicted;
    bool is_range;
} pk_import_edge;

typedef struct pk_import_thread {
    const char *process; /* either name may be NULL */
    const char *name;
    int32_t pid; /* either id may be -1 */
    int32_t tid;
    uint64_t number; /* tells apart threads that have no id, and may share a name */
} pk_import_thread;

typedef struct pk_import_node {
    struct {
        uint32_t parent;
        uint32_t frame;
    } key;
    uint32_t depth;
    uint32_t expanded_depth; /* with inlined functions */
    bool is_sampled;
} pk_import_node;

typedef struct pk_import_event {
    pk_event_record record;
    uint64_t total;
    uint64_t count;
    uint64_t lost;
} pk_import_event;

typedef struct pk_import {
    const pk_host *host;
    const char *path;
    pk_error *error;
    char place[64];    /* where the reader is, for messages, such as "line"; or empty */
    uint64_t position; /* the number that follows it */

    uint64_t duration;
    bool is_timed; /* each sample lasts from its time for as long as it weighs */
    const char *command;
    PK_VECTOR(pk_property) properties;
    PK_VECTOR(pk_import_event) events;        /* the main one first */
    PK_VECTOR(const pk_record *) definitions; /* any others, such as counts. They are on loan */
    PK_VECTOR(pk_frame_record) frames;
    PK_TABLE(pk_import_node) nodes;
    PK_VECTOR(pk_array) stacks; /* pk_frame_use; in place of `nodes`, if there are any */
    PK_TABLE(struct { pk_import_thread key; }) threads;
    pk_array_pool label_sets;
    PK_VECTOR(pk_import_sample) samples;
    PK_VECTOR(pk_import_edge) edges;
    PK_VECTOR(struct pk_import_amount {
        long double value;
        uint32_t sample;
    })
    amounts;           /* see amounts.h */
    bool amounts_only; /* only they are wanted, so a reader may leave out the stacks */

    pk_pool texts;
    pk_arena arena;
    uint64_t frame_uses;
    uint64_t text_bytes;
    uint64_t cut_nodes;
} pk_import;

void pk_import_clear(pk_import *import);

/* Says what `position` counts from here on. */
PK_PRINTF(2, 3) void pk_import_set_place(pk_import *import, const char *format, ...);

static inline void pk_import_leave_place(pk_import *import)
{
    import->place[0] = '\0';
}

/* Sets `error` to this message and the place, unless it is set already. */
PK_PRINTF(2, 3) void pk_import_fail(pk_import *import, const char *format, ...);

/* Whether `count` of `what` are within the limit. If not, the import fails. */
bool pk_import_allows(pk_import *import, uint64_t count, uint64_t limit, const char *what);

/* The import's own copy of a text, which every call here makes by itself. NULL stays NULL. */
const char *pk_import_text(pk_import *import, const char *text);

void pk_import_add_property(pk_import *import, const char *key, const char *value, uint32_t flags);

/* The event of this name and unit. `flags` are pk_event_flags, and count when it is new. */
uint32_t pk_import_add_event(pk_import *import, const char *name, const char *unit, uint32_t flags);

/* Takes the identity, offset, address, symbols and flags of `frame`. */
uint32_t pk_import_add_frame(pk_import *import, const pk_frame_record *frame);

/* A frame without an address. `flags` are pk_frame_flags. */
uint32_t pk_import_add_symbol(pk_import *import, const char *module, pk_symbol symbol,
                              uint32_t flags);

/* The stack that goes on from `caller` into `frame`. */
uint32_t pk_import_call(pk_import *import, uint32_t caller, uint32_t frame);

/*
 * For a reader whose stacks are distinct already, in place of pk_import_call. Returns the stack,
 * and room in `uses` for its frames, leaf first.
 */
uint32_t pk_import_add_stack(pk_import *import, uint32_t depth, pk_frame_use **uses);

uint32_t pk_import_add_thread(pk_import *import, pk_import_thread thread);

/* `labels` has at most PK_LABEL_LIMIT rows of pk_label. */
uint32_t pk_import_add_labels(pk_import *import, pk_array labels);

/* One with neither a weight nor a count is left out. */
void pk_import_add_sample(pk_import *import, pk_import_sample sample);

/* Adds to an event's sums, which must stay below 2^63. pk_import_add_sample does it. */
void pk_import_add_to_totals(pk_import *import, uint32_t event, uint64_t weight, uint64_t count);

/* How many nanoseconds a unit such as "milliseconds" has, or 0 if it is not one of time. */
uint64_t pk_import_time_unit(const char *unit);

#endif
