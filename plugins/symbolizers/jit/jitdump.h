/*
 * A jitdump: a runtime's log of the code that it loaded and moved, with times and lines. The format
 * is that of tools/perf/Documentation/jitdump-specification.txt in Linux.
 */
#ifndef PROFKIT_SYMBOLIZERS_JIT_JITDUMP_H
#define PROFKIT_SYMBOLIZERS_JIT_JITDUMP_H

#include "naming.h"
#include "window.h"

#include "base/table.h"

typedef struct jitdump_code {
    uint64_t time;
    uint64_t start;
    uint64_t size;
    const char *name;
    uint64_t lines; /* the offset of its record of lines, or 0 */
    uint64_t bytes; /* the offset of its machine code; 0 if the log lacks that, as after a move */
} jitdump_code;

/* New code replaced old. */
typedef struct jitdump_reuse {
    uint64_t time;
} jitdump_reuse;

/* Set `file.fd`, and zero the rest. */
typedef struct jitdump {
    window file;
    uint64_t next_record; /* 0 until the header has been read */
    uint32_t machine;     /* as in an ELF header */
    bool damaged;
    bool has_cycle_times;            /* times are from the CPU's counter, not CLOCK_MONOTONIC */
    bool has_exact_lines;            /* see LINE_SHIFT */
    PK_VECTOR(jitdump_code) code;    /* in order of time */
    PK_VECTOR(jitdump_reuse) reuses; /* likewise */
    PK_TABLE(struct {
        uint64_t key;
        uint32_t code;
    }) code_by_index;
    PK_TABLE(struct {
        uint64_t key; /* an address */
        uint64_t record;
    }) waiting_lines;
    PK_TABLE(struct {
        uint64_t key;
        uint64_t granules;
    }) used_memory;
    uint64_t tracked_size; /* of all the code that was marked there */
    bool untracked;        /* there was too much, so any load may be a reuse */
    pk_arena names;
    pk_scratch scratch;
} jitdump;

/* Reads the whole records that were added since the last call. It fails at most once. */
pk_error *jitdump_update(jitdump *self);

/* Whether the file ends in the middle of a record. */
bool jitdump_is_cut(jitdump *self);

/* When an address last changed its meaning, up to `time`; or 0. */
uint64_t jitdump_last_reuse(const jitdump *self, uint64_t time);

/*
 * Answers the open questions with the code that was there at their time or, without `by_time`,
 * with the newest. Returns how many of the latter had older code too. With `by_time`, code from
 * after `until` does not count: a forked child has only what came before.
 */
uint32_t jitdump_answer(jitdump *self, naming *questions, bool by_time, uint64_t until);

/* False if it has no such code. */
bool jitdump_read_code(jitdump *self, pk_code_request *request);

void jitdump_clear(jitdump *self);

#endif
