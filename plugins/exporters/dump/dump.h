/* Prints records as their collector emitted them: a line each, with details indented below it. */
#ifndef PROFKIT_DUMP_H
#define PROFKIT_DUMP_H

#include "base/pool.h"
#include "base/text.h"

#include <linux/perf_event.h>
#include <profkit/host.h>

typedef struct dumped_event {
    const char *name;
    struct perf_event_attr attr; /* zero unless it is a perf event */
} dumped_event;

typedef struct dump {
    const pk_host *host;
    FILE *out;
    uint32_t parts; /* a bit for each that is wanted */
    PK_VECTOR(dumped_event) events;
    pk_pool names;
    pk_scratch scratch;
} dump;

/* Prints " LABEL TEXT", safely for a terminal; nothing if `text` is NULL. */
void dump_text(dump *self, const char *label, const char *text);

/* Starts an indented line of `count` u64 at any alignment; nothing if there are none. */
void dump_words(dump *self, const char *label, pk_array words);

/* records.c: the fields of a record, after its name. */
const char *dump_kind_name(uint32_t kind);
void dump_fields(dump *self, const pk_record *record);
void dump_stack_copy(dump *self, pk_array registers, pk_array copy);

/* perf.c: what only the origin of a record has. */
void dump_attr(dump *self, const struct perf_event_attr *attr);
void dump_perf_header(dump *self, pk_array origin);
void dump_perf_details(dump *self, const pk_record *record);

#endif
