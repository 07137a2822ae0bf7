/* Finds the command's processes that run without the preloaded library. */
#ifndef PLUGINS_COLLECTORS_TRACER_HEAP_STRANGERS_H
#define PLUGINS_COLLECTORS_TRACER_HEAP_STRANGERS_H

#include "base/system.h"

#include <profkit/host.h>

/* Set `command`, and clear `suspects` at the end. */
typedef struct strangers {
    int32_t command;
    uint64_t next_look;
    pk_ids suspects; /* those that lacked it at the last look */
} strangers;

/* Warns of them. Call it often: it spaces out its looks. */
void strangers_look(strangers *self, const pk_host *host);

#endif
