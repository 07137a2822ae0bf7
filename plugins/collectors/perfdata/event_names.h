/* The names of the events of another tool's recording. They may come in any order. */
#ifndef PROFKIT_PERFDATA_EVENT_NAMES_H
#define PROFKIT_PERFDATA_EVENT_NAMES_H

#include "base/pool.h"
#include "recording.h"

/* What a name was given for: an id, a position, or a type and config. */
typedef struct name_key {
    uint64_t kind;
    uint64_t number;
} name_key;

typedef struct event_names {
    PK_TABLE(struct {
        name_key key;
        const char *name;
    })
    given;
    pk_pool taken;
} event_names;

/* In falling order of trust. */
void event_names_set_by_id(recording *file, uint64_t id, const char *name);
void event_names_set_by_config(recording *file, uint32_t type, uint64_t config, const char *name);
void event_names_set_by_index(recording *file, uint32_t index, const char *name);

/* The best name for a stream, unlike any that was chosen before. It lasts as the recording does. */
const char *event_names_choose(recording *file, uint32_t stream, uint64_t first_id);

void event_names_clear(event_names *names);

#endif
