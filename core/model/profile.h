/*
 * The model of everything that was collected: the tables that records fill and reports are made
 * from. Rows refer to each other by index, and texts are interned in `texts`.
 */
#ifndef CORE_MODEL_PROFILE_H
#define CORE_MODEL_PROFILE_H

#include "base/labels.h"
#include "model/tree.h"

#include <profkit/host.h>
#include <profkit/report.h>

struct source {
    const char *name;
    uint32_t flags;
    uint32_t side;
    uint32_t runs;
    uint64_t start;
    uint64_t end; /* `duration` has the time up to here */
    uint64_t duration;
    uint64_t counted_for; /* how long its counters ran */
    const char *arch;
    bool defines_frames;
    uint64_t samples;
    bool left_out; /* by a filter on labels or dates */
    pk_texts command;
    PK_VECTOR(pk_property) properties;
};

struct metric {
    const char *name;
    const char *unit;
    const char *description;
    const char *numerator;
    const char *denominator;
    double scale;
    uint32_t flags;
};

struct PK_UNPADDED module_key {
    uint8_t build_id[PK_BUILD_ID_MAX];
    const char *path;
    uint64_t inode;
    uint64_t inode_generation;
    uint32_t kind;
    uint32_t build_id_size;
    uint32_t source;
    int32_t pid;
};

struct module {
    pk_module shared;
    pk_texts trail;
    pk_texts other_paths;
    PK_VECTOR(int32_t) pids;
    uint64_t fd_version; /* of the content of `shared.fd`, when that was taken */
};

struct module_row {
    struct module_key key;
    struct module *module;
};

struct frame_key {
    uint64_t offset;
    uint64_t code_epoch; /* of a symbolic frame: the number of its chain */
    uint32_t module;
    uint32_t flags;
};

struct frame_row {
    struct frame_key key;
    uint64_t first_seen;
    uint64_t address; /* with PK_FRAME_HAS_ADDRESS */
};

/* Lent to exporters as an array of its keys. */
struct thread_row {
    pk_thread key;
};

struct edge_key {
    uint32_t from;
    uint32_t to;
    uint32_t before;
    uint32_t after;
    uint32_t thread;
    uint32_t event;
    uint32_t stack; /* of the sample that had it, if a filter needs to know; else PK_NONE */
};

struct edge_row {
    struct edge_key key;
    uint64_t count;
    uint64_t mispredicted;
};

typedef PK_TABLE(struct edge_row) edge_table;
typedef PK_TABLE(struct thread_row) thread_table;
typedef PK_VECTOR(pk_event) event_list;

struct scope {
    uint64_t begin; /* both 0 unless it is an interval */
    uint64_t end;
    int32_t pid;
    int32_t tid;
    int32_t cpu;
    uint32_t flags;
};

struct reading_key {
    struct scope scope;
    uint32_t event;
    uint32_t source;
};

struct reading_row {
    struct reading_key key;
    const char *comm;
    pk_count count;
};

struct profile {
    pk_pool texts;
    pk_arena arena;
    PK_VECTOR(struct source) sources;
    PK_VECTOR(pk_note) notes;
    PK_TABLE(struct { const char *key; }) logged;
    event_list events;
    event_list derived_events;
    PK_VECTOR(struct metric) metrics;
    PK_TABLE(struct module_row) modules;
    PK_TABLE(struct frame_row) frames;
    struct tree tree;
    pk_array_pool chains; /* pk_symbol: the names of symbolic frames */
    bool has_runtime_frames;
    struct pk_label_pool labels;
    thread_table threads;
    edge_table branches;
    edge_table ranges;
    PK_TABLE(struct reading_row) readings;
    uint32_t note_flags; /* of the notes that are added now */
};

/*
 * Added to the numbers of the processors' events. A report puts those after the recorded ones, of
 * which a later source may still define more.
 */
#define DERIVED_EVENT (UINT32_C(1) << 30)

static inline pk_event *profile_event(const struct profile *profile, uint32_t number)
{
    return number & DERIVED_EVENT ? &profile->derived_events.rows[number - DERIVED_EVENT]
                                  : &profile->events.rows[number];
}

void profile_deinit(struct profile *profile);

static inline const char *profile_text(struct profile *profile, const char *text)
{
    return pk_intern(&profile->texts, text);
}

/* The source that records now belong to. */
static inline struct source *profile_source(const struct profile *profile)
{
    return &profile->sources.rows[profile->sources.count - 1];
}

void profile_begin_source(struct profile *profile, const pk_source_record *record, uint32_t side);
void profile_set_property(struct profile *profile, const pk_property_record *record);
void profile_set_command(struct profile *profile, const pk_command_record *record);

/* The value of a source's property, or NULL. */
const char *source_property(const struct source *source, const char *key);

/* These return the index of the event or frame, which may have been there already. */
uint32_t event_list_add(event_list *events, const pk_event *event);
uint32_t profile_define_event(struct profile *profile, event_list *events,
                              const pk_event_record *record);
uint32_t profile_add_frame(struct profile *profile, struct frame_key key, uint64_t time);

void profile_define_metric(struct profile *profile, const pk_metric_record *record);
void profile_add_reading(struct profile *profile, const pk_count_record *record);

/* Logs a message. Warnings and notices are kept for the report, and logged only once. */
PK_PRINTF(3, 4) void profile_log(struct profile *profile, uint32_t level, const char *format, ...);

#endif
