/*
 * A record says what happened. Collectors emit records; the host orders them, builds its model of
 * processes from them and passes them on to the plugins that take a stream.
 *
 * Every record starts with a pk_record, whose `kind` tells which struct it is. Definitions take
 * effect as they are emitted. Timed records are put in order of time first, and those with equal
 * times keep their order; time 0 stands for "before the source began".
 *
 * Fields marked [host] are filled in by the host for the ordered stream. Collectors leave them 0.
 */
#ifndef PROFKIT_RECORD_H
#define PROFKIT_RECORD_H

#include "module.h"
#include "symbol.h"

#include <string.h>

enum pk_record_kind {
    /* Definitions */
    PK_RECORD_SOURCE = 1,
    PK_RECORD_PROPERTY = 2,
    PK_RECORD_COMMAND = 3,
    PK_RECORD_EVENT = 4,
    PK_RECORD_METRIC = 5,
    PK_RECORD_MODULE = 6,
    PK_RECORD_NAMES = 7,
    PK_RECORD_COUNT = 8,
    PK_RECORD_OPAQUE = 9, /* a bare pk_record that is only there for its origin */
    PK_RECORD_FRAME = 10, /* [2] */
    /* Timed records */
    PK_RECORD_SPAN = 64,
    PK_RECORD_MAPPING = 65,
    PK_RECORD_THREAD_NAME = 66,
    PK_RECORD_FORK = 67,
    PK_RECORD_EXIT = 68,   /* a bare pk_record: thread `tid` ended */
    PK_RECORD_SWITCH = 69, /* a bare pk_record with pk_switch_flags: thread `tid` came or went */
    PK_RECORD_LOSS = 70,
    PK_RECORD_THROTTLE = 71,
    PK_RECORD_RAW_SAMPLE = 72,
    PK_RECORD_EDGE = 73,
    PK_RECORD_CUSTOM = 74, /* [2] */
    /* Stands for a raw sample in the ordered stream; see sample.h */
    PK_RECORD_SAMPLE = 128
};

/* It never grows. */
typedef struct pk_record {
    uint32_t size; /* of the whole struct that this one starts */
    uint32_t kind; /* enum pk_record_kind */
    uint64_t time; /* on the source's clock */
    int32_t pid;   /* -1 if unknown or not applicable, as are tid and cpu */
    int32_t tid;   /* [2] numbers below -1 tell apart threads whose ids are unknown */
    int32_t cpu;
    uint32_t flags; /* each kind has its own */
    /*
     * The bytes that this record was made from, if the host wants them (PK_WANTS_ORIGINS), and a
     * constant string that names their format, such as "perf.record". Otherwise empty and NULL.
     * The format "text" is a description that `profkit dump` shows as it is.
     */
    pk_array origin;
    const char *origin_format;
} pk_record;

/* Initialises the header of a record of the given struct type, with no time and no thread. */
#define PK_RECORD_HEADER(type, kind)                               \
    {                                                              \
        sizeof(type), (kind), 0, -1, -1, -1, 0, {NULL, 0, 0}, NULL \
    }

/* ---- Definitions ---- */

enum pk_source_flags {
    PK_SOURCE_LIVE = 1 << 0,  /* a run on this machine; only the host begins such a source */
    PK_SOURCE_REPEAT = 1 << 1 /* another run of the source before it */
};

/*
 * Begins a source: a run or an input file, with its own clock, processes and event numbers. A
 * collector that reads files emits one for each. The host begins the source of a live run, and
 * one for a collector that emits none.
 */
typedef struct pk_source_record {
    pk_record header;
    const char *name; /* a file's path */
} pk_source_record;

enum pk_property_flags {
    PK_PROPERTY_LABEL = 1 << 0 /* given by the user; emit labels before any sample */
};

/*
 * A fact about the source. These keys have a meaning, and any other is only shown:
 *   host, os (the kernel's release), cpu (its model), cpus (their number),
 *   arch (as uname -m; it selects the unwinder's registers, so emit it before any sample),
 *   started (UTC, as 2026-01-31T09:30:00Z), clock (monotonic, boottime, ...).
 * [2] recordings (how many runs it is the sum of, if that is not 1).
 * [2] These two hold whatever their value is, and come before the source's events:
 *   untimed (its samples are sums, and have no times), and filtered (samples were taken out).
 *   A processor should derive no events from such a source; the host does not prevent it.
 */
typedef struct pk_property_record {
    pk_record header;
    const char *key;
    const char *value;
} pk_property_record;

/* [2] Whether a record is the property `untimed` or `filtered`. */
static inline int pk_is_untimed_or_filtered(const pk_record *record)
{
    const pk_property_record *property = (const pk_property_record *)record;
    return record->kind == PK_RECORD_PROPERTY && !record->flags &&
           (strcmp(property->key, "filtered") == 0 || strcmp(property->key, "untimed") == 0);
}

/* The command that was profiled. */
typedef struct pk_command_record {
    pk_record header;
    pk_array arguments; /* const char * */
} pk_command_record;

enum pk_event_flags {
    PK_EVENT_SAMPLED = 1 << 0,
    PK_EVENT_COUNTED = 1 << 1, /* it may be both; with neither, it is sampled */
    PK_EVENT_SIMULATED = 1 << 2,
    PK_EVENT_APPROXIMATE = 1 << 3, /* `source` only comes close to what `name` promises */
    PK_EVENT_DERIVED = 1 << 4,     /* worked out from other data */
    PK_EVENT_UNSUPPORTED = 1 << 5, /* cannot be measured here: show no number for it */
    PK_EVENT_USER_ONLY = 1 << 6,   /* leaves out the kernel */
    PK_EVENT_SWITCH_OUT = 1 << 7,  /* its samples are the stacks with which threads leave the CPU */
    PK_EVENT_EXACT = 1 << 8,       /* its samples are complete counts, free of sampling noise */
    PK_EVENT_LISTED = 1 << 9,      /* an entry in a catalogue: nothing was measured */
    /* [2] It repeats the samples of the exact event before it, and only the rest have noise. */
    PK_EVENT_EXTENDS_PREVIOUS = 1 << 10,
    /* [2] Its samples are parts of waits, as with `runnable`. See PK_EXPORTER_PARTS. */
    PK_EVENT_PART = 1 << 11,
    /* [2] Its samples are the stacks of threads that wake others. A view shows it only if chosen.
     */
    PK_EVENT_WAKEUP = 1 << 12,
    /* [2] Its samples are things that a program did, such as allocations, and not CPU time. */
    PK_EVENT_TRACED = 1 << 13,
    /*
     * [2] Each sample is the end of a call of its leaf, and weighs as long as that took. One that
     * failed has the label `errno`.
     */
    PK_EVENT_CALLS = 1 << 14
};

/*
 * Defines an event, with pk_event_flags in its header. Events of one name and unit are merged,
 * across collectors and sources. The origin of a perf event is always there if it is known: its
 * perf_event_attr, in the format "perf.attr".
 */
typedef struct pk_event_record {
    pk_record header;
    /*
     * The collector's own number for it, below PK_EVENT_LIMIT, which later records use. In the
     * ordered stream every event number has become an index into pk_report.events.
     */
    uint32_t event;
    uint32_t reserved;
    const char *name;
    const char *unit;        /* "ns", "count", or the PMU's own; NULL means "count" */
    const char *source;      /* the real event behind a role's name; or NULL */
    const char *category;    /* for a catalogue: "hw", "sw", "cache", ...; or NULL */
    const char *description; /* or NULL */
    double scale;            /* a count times this is in `unit`; 0 means 1 */
} pk_event_record;

#define PK_EVENT_LIMIT 65536

enum pk_metric_flags {
    PK_METRIC_COLUMN = 1 << 0, /* worked out for each report item too, from self weights */
    PK_METRIC_LISTED = 1 << 1  /* an entry in a catalogue */
};

/* Defines `scale` * numerator / denominator, which the host works out for each row of counts. */
typedef struct pk_metric_record {
    pk_record header;
    const char *name;
    const char *unit;        /* "%", "per 1000 instructions"; or NULL */
    const char *numerator;   /* an event's name */
    const char *denominator; /* an event's name; NULL for the elapsed time */
    const char *description; /* or NULL */
    double scale;
} pk_metric_record;

/* Hands the content of a module to the host, before or after its mappings. */
typedef struct pk_module_record {
    pk_record header;
    pk_module_identity identity;
    pk_array image;  /* bytes, which the host copies; or empty */
    int32_t fd;      /* an open file, which the host duplicates; or -1 */
    uint32_t module; /* [host] */
} pk_module_record;

enum pk_names_flags {
    /* These are all of the function names that the writer had, but not its lines. */
    PK_NAMES_SYMBOL_TABLE = 1 << 0
};

/* Names that a recording carries. For anonymous code, `pid` says whose it is. */
typedef struct pk_names_record {
    pk_record header;
    pk_module_identity identity;
    pk_array ranges; /* pk_named_range */
    uint32_t module; /* [host] */
    uint32_t reserved;
} pk_names_record;

/*
 * [2] Defines a frame that samples can refer to, with pk_frame_flags in its header. Equal frames
 * are merged, across sources too. Code without an address lies in a module of the kind
 * PK_MODULE_SYMBOLIC, whose path is free text such as "[python]". A frame in any other module needs
 * its true offset, and if it has no symbols, the symbolizers are asked about that. The host sets
 * PK_FRAME_SYMBOLIC on a frame that has symbols, and a symbol needs only a name.
 */
typedef struct pk_frame_record {
    pk_record header;
    /*
     * The collector's own number for it. Each source counts from 0 and leaves no gaps. In the
     * ordered stream every frame number has become an index into pk_report.frames.
     */
    uint32_t frame;
    uint32_t reserved;
    pk_module_identity identity;
    uint64_t offset;
    uint64_t address;    /* link-time address, with PK_FRAME_HAS_ADDRESS */
    uint64_t code_epoch; /* of anonymous code that has no symbols here */
    pk_array symbols;    /* pk_symbol: the chain */
} pk_frame_record;

enum pk_count_flags {
    /* Covers the time from `begin` to `end`. Intervals are shown, but not added to totals. */
    PK_COUNT_INTERVAL = 1 << 0
};

/*
 * A counter reading. `pid`, `tid` and `cpu` give its scope, each -1 for "all". Readings must not
 * overlap: the host adds up those of one scope, and all scopes for the total. A reading with
 * `running` 0 and `enabled` above 0 is "not counted".
 */
typedef struct pk_count_record {
    pk_record header;
    uint32_t event;
    uint32_t reserved;
    uint64_t value;   /* scaled for multiplexing */
    uint64_t raw;     /* as it was read */
    uint64_t enabled; /* how long it should have counted */
    uint64_t running; /* how long it did */
    uint64_t begin;   /* since counting began */
    uint64_t end;
    const char *comm; /* the name of the process or thread; or NULL */
} pk_count_record;

/* ---- Timed records ---- */

enum pk_span_flags {
    PK_SPAN_END = 1 << 0,
    PK_SPAN_IMPLIED = 1 << 1 /* [2] the host made it up for the processors; see below */
};

/*
 * Observation begins or ends. The host emits these for a live run, at each pause too. A source
 * without any spans the time from its first sample or switch to its last.
 */
typedef pk_record pk_span_record;

/* Code is mapped in process `pid`, in place of what was there. Kernel code has pid -1. */
typedef struct pk_mapping_record {
    pk_record header;
    pk_module_identity identity;
    uint64_t start;
    uint64_t length;
    uint64_t offset; /* of `start` in the module; not used for anonymous code */
    uint32_t module; /* [host] */
    uint32_t reserved;
} pk_mapping_record;

enum pk_thread_name_flags {
    PK_THREAD_EXEC = 1 << 0 /* the process runs a new program, and its mappings are gone */
};

typedef struct pk_thread_name_record {
    pk_record header;
    const char *name;
} pk_thread_name_record;

enum pk_fork_flags {
    /* It only describes a thread that was there already: nothing is copied or replaced. */
    PK_FORK_EXISTING = 1 << 0
};

/* Thread `tid` begins. If `pid` is not `parent_pid`, so does a process, with its parent's maps. */
typedef struct pk_fork_record {
    pk_record header;
    int32_t parent_pid;
    int32_t parent_tid;
} pk_fork_record;

enum pk_switch_flags {
    PK_SWITCH_OUT = 1 << 0,
    PK_SWITCH_PREEMPTED = 1 << 1
};

typedef struct pk_loss_record {
    pk_record header;
    uint32_t event; /* PK_NONE if what was lost were not samples, but mappings, names or switches */
    uint32_t reserved;
    uint64_t lost;
} pk_loss_record;

/* The kernel held an event back because its samples came too fast. */
typedef struct pk_throttle_record {
    pk_record header;
    uint32_t event;
    uint32_t reserved;
} pk_throttle_record;

/* Why a stack does not reach the start of its thread. */
enum pk_truncation {
    PK_STACK_WHOLE = 0,
    PK_TRUNCATED_COPY = 1,      /* the stack is deeper than its copy */
    PK_TRUNCATED_NO_RULE = 2,   /* code with no unwind rules and no usable frame pointer */
    PK_TRUNCATED_NO_FILE = 3,   /* the file that holds the rules is missing or does not match */
    PK_TRUNCATED_BAD_FRAME = 4, /* the rules led to something that is not a frame */
    PK_TRUNCATED_DEPTH = 5,     /* it hit a limit on the number of frames */
    PK_TRUNCATED_NO_UNWINDER = 6,
    PK_TRUNCATED_OTHER_STACK = 7, /* it goes on in another stack, which was not copied */
    PK_TRUNCATED_TOO_FREQUENT = 8 /* [2] samples came faster than their stacks could be taken */
};

enum pk_branch_flags {
    PK_BRANCH_MISPREDICTED = 1 << 0
};

typedef struct pk_taken_branch {
    uint64_t from;
    uint64_t to;
    uint32_t flags; /* enum pk_branch_flags */
    uint32_t cycles;
} pk_taken_branch;

enum pk_raw_sample_flags {
    PK_SAMPLE_32_BIT = 1 << 0, /* the registers are those of a 32-bit process */
    PK_SAMPLE_HAS_DATA_ADDRESS = 1 << 1,
    PK_SAMPLE_HAS_CODE_EPOCH = 1 << 2,
    PK_SAMPLE_JOINED = 1 << 3, /* its outer frames are a guess, taken from an earlier stack */
    PK_SAMPLE_EXACT_IP = 1 << 4,
    /* [2] It lasts from its time for as long as it weighs, and a filter on time clips it. */
    PK_SAMPLE_INTERVAL = 1 << 5,
    /* [2] `symbolic_stack` is its whole stack. The addresses are for tools that need some. */
    PK_SAMPLE_SYMBOLIC_ONLY = 1 << 6,
    PK_SAMPLE_UNWOUND = 1 << 7, /* [2] `user_stack` is final, although there are registers */
    /* [2] It is the sum of many short intervals, which lay somewhere before its end. */
    PK_SAMPLE_SUM = 1 << 8,
    /* [2] From a processor: the host continues its stack with its waker's name, and then its stack.
     */
    PK_SAMPLE_JOIN_WAKER = 1 << 9,
    PK_SAMPLE_KEEPS_LEAF = 1 << 10, /* [2] no frame of a runtime may replace its first address */
    /* [2] From a processor: its `thread` is that of an earlier sample, with the names it had then.
     */
    PK_SAMPLE_HAS_THREAD = 1 << 11
};

/* [2] What ended a wait. It never grows. */
typedef struct pk_waker {
    const char *name; /* such as "[woken by timer]" or "[preempted]"; NULL if unknown */
    int32_t tid;      /* of the thread that has the stack; otherwise 0 */
    uint32_t stack;   /* what that thread was doing, as in pk_sample. Ignore it if `tid` is 0 */
} pk_waker;

/*
 * [2] The place of a defined frame in a stack. A sample without addresses needs only `frame`.
 * It never grows.
 */
typedef struct pk_frame_use {
    uint32_t frame;
    uint16_t native_callees; /* how many of the sample's addresses lie between it and the leaf */
    uint16_t replaces;       /* how many of those after them it stands for: PK_FRAME_REPLACED */
} pk_frame_use;

/* [2] A fact about a sample, such as the request that it served. */
typedef struct pk_label {
    const char *key;
    const char *value;
} pk_label;

#define PK_LABEL_LIMIT 64 /* for each sample */

/* [2] Where some of a sample's `memory` was in its process. It never grows. */
typedef struct pk_memory_range {
    uint64_t address;
    uint32_t offset; /* in `memory` */
    uint32_t size;
} pk_memory_range;

/*
 * A sample as it was taken. Each stack holds uint64_t runtime addresses, packed and aligned, leaf
 * first: the interrupted instruction, then return addresses. A sample without stacks has its one
 * address in one of them. The host looks up every address but a stack's first at address - 1, so
 * a caller that was interrupted by a signal is given as its address + 1.
 *
 * If `registers` is not empty, an unwinder makes the user stack from them and from `stack_copy`.
 * A `user_stack` beside them is the kernel's frame-pointer chain, which it may use as a hint.
 */
typedef struct pk_raw_sample_record {
    pk_record header;
    uint32_t event;
    uint32_t truncation; /* enum pk_truncation */
    uint64_t weight;     /* in the event's unit */
    uint64_t samples;    /* how many samples it stands for; 0 means 1 */
    pk_array kernel_stack;
    pk_array user_stack;
    uint64_t register_mask; /* bit N: register N of the architecture's asm/perf_regs.h is there */
    pk_array registers;     /* uint64_t, packed and aligned, in the order of the mask */
    pk_array stack_copy;    /* bytes from the stack pointer upwards */
    pk_array branches;      /* pk_taken_branch, newest first */
    pk_array payload;       /* bytes: a tracepoint's raw data */
    uint64_t data_address;
    uint64_t code_epoch;     /* see pk_code_epochs */
    pk_array symbolic_stack; /* [2] pk_frame_use, packed, leaf first */
    pk_array labels;         /* [2] pk_label; of two with one key, the later counts */
    /*
     * [2] More of the thread's memory, from the same instant as `stack_copy`: its red zone, and
     * stacks that it has left. Ranges are sorted and disjoint. If there is any, the sampler has
     * copied all of the stack that it could reach.
     */
    pk_array memory_ranges; /* pk_memory_range, packed */
    pk_array memory;        /* bytes */
    pk_array captured;      /* [2] bytes that a runtime's recipe copied; the host ignores them */
} pk_raw_sample_record;

enum pk_edge_flags {
    /* Code ran straight from `from` to the instruction at `to`. Otherwise a taken branch. */
    PK_EDGE_RANGE = 1 << 0
};

/* A branch or range between two runtime addresses, with how often it ran. */
typedef struct pk_edge_record {
    pk_record header;
    uint32_t event;
    uint32_t reserved;
    uint64_t from;
    uint64_t to;
    uint64_t count;
    uint64_t mispredicted;
    uint64_t before; /* [2] of a range, as in pk_edge; 0 if unknown, as is `after` */
    uint64_t after;
} pk_edge_record;

/*
 * [2] A timed record that only plugins understand. The host puts it in order and passes it on, and
 * recordings keep it, so a processor can make samples of it during the run or long after.
 */
typedef struct pk_custom_record {
    pk_record header;
    const char *type; /* named as extensions are: "acme.request/1" */
    pk_array data;    /* bytes, aligned to 8 in the ordered stream. They must hold no pointers */
} pk_custom_record;

/* One row of a batch, which is an array of `const pk_record *`. */
static inline const pk_record *pk_batch_record(pk_array batch, uint32_t index)
{
    return *PK_ROW(const pk_record *, batch, index);
}

#endif
