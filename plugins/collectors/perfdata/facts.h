/*
 * What the features of a recording say about its machine and command. They are held back until its
 * first records show that it is not profkit's own, whose chunks say the same more exactly.
 */
#ifndef PROFKIT_PERFDATA_FACTS_H
#define PROFKIT_PERFDATA_FACTS_H

#include "base/vector.h"
#include "recording.h"

#include <profkit/record.h>

typedef struct fact_list {
    PK_VECTOR(pk_property_record) properties;
    pk_array command; /* const char * */
    const char *arch;
} fact_list;

/* `key` is a constant. An empty value is dropped. */
void facts_add(recording *file, const char *key, const char *value);
void facts_set_start(recording *file, uint64_t unix_seconds);

/* Of a recorder's command line, it keeps what follows "--", if anything does. */
void facts_set_command(recording *file, const pk_texts *words);

/* Emits those that have not been emitted yet. */
void facts_emit(recording *file);

void facts_clear(fact_list *facts);

#endif
