/*
 * A Profile message. Decoded, it takes up to 50 times its size, so its fields are counted first,
 * and its samples are decoded one at a time.
 */
#ifndef PPROF_MESSAGE_H
#define PPROF_MESSAGE_H

#include "base/cursor.h"
#include "import/import.h"
#include "protobuf/pprof.h"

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
