/* From the words of --calls to the functions that they name, and their probes. */
#ifndef PLUGINS_COLLECTORS_TRACER_CALLS_CHOICE_H
#define PLUGINS_COLLECTORS_TRACER_CALLS_CHOICE_H

#include "exits.h"

#include <profkit/collector.h>

typedef struct traced {
    char *name;
    char *path;
    sites probes; /* their addresses are offsets in the file */
} traced;

typedef PK_VECTOR(traced) choice;

/* `command` is the name of the one that is launched, or NULL. */
pk_error *choice_make(choice *chosen, const pk_host *host, const pk_target *target,
                      const char *command);

/* Adds one function, unless it is there already. */
pk_error *choice_add(choice *chosen, const binary *file, const function *added, const char *name);

void choice_clear(choice *chosen);

#endif
