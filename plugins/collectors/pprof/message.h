/*
 * A Profile message. Decoded, it takes up to 50 times its size, so its fields are counted first,
 * and its samples are decoded one at a time.
 */
#ifndef PPROF_MESSAGE_H
#define PPROF_MESSAGE_H

#include "base/cursor.h"
#include "import/import.h"
#include "protobuf/pprof.pb-c.h"

typedef Perftools__Profiles__Profile pprof_profile;
typedef Perftools__Profiles__ValueType pprof_value_type;
typedef Perftools__Profiles__Sample pprof_sample;
typedef Perftools__Profiles__Label pprof_label;
typedef Perftools__Profiles__Mapping pprof_mapping;
typedef Perftools__Profiles__Location pprof_location;
typedef Perftools__Profiles__Line pprof_line;
typedef Perftools__Profiles__Function pprof_function;

typedef struct message {
    pk_import *import;
    pprof_profile *profile; /* all but the samples */
    pk_cursor rest;         /* where the next sample is looked for */
    pprof_sample *sample;
} message;

/* Whether these can be the first bytes of a profile. */
bool message_begins(pk_cursor head);

/* Returns false if the import has failed. Clear it either way. */
bool message_open(message *self, pk_import *import, pk_cursor content);
void message_clear(message *self);

/* On loan until the next call; NULL at the end. It becomes the import's place. */
const pprof_sample *message_next_sample(message *self);

/* A row of the string table. */
const char *message_text(const message *self, int64_t index);

#endif
