/* Where processes call, and what wakes the plugin when they do or when they ring. */
#ifndef PLUGINS_COLLECTORS_TRACER_HEAP_DOOR_H
#define PLUGINS_COLLECTORS_TRACER_HEAP_DOOR_H

#include "base/system.h"
#include "protocol.h"

#include <pthread.h>

typedef struct door {
    char key[DOOR_NAME_SIZE + SECRET_SIZE + 1]; /* the value of DOOR_VARIABLE */
    int socket;
    int poller; /* readable when there is work, and a hundred times a second */
    int woken;
    int bell_file;
    bell *bell;
    pk_ids lines; /* of the callers that have yet to speak */
    pthread_t listener;
    atomic_bool is_listening;
} door;

typedef struct visitor {
    int line;
    int32_t pid;
    greeting hello;
} visitor;

pk_error *door_open(door **opened);

/* Starts a thread, so call it once the command has been forked. */
pk_error *door_listen(door *self);

/* False if nobody waits. The visitor's line is the caller's to close. */
bool door_next(door *self, visitor *found);
void door_answer(const door *self, const visitor *caller, int ring_file);

/* Makes memory that the other side cannot shrink. Returns its descriptor, or -1 with errno. */
int share_memory(size_t size, void **memory);

/* NULL is ignored. */
void door_close(door *self);

#endif
