/* Lets runtime plugins prepare for a command before it is launched. */
#ifndef PLUGINS_COMMON_RUNTIME_LAUNCH_H
#define PLUGINS_COMMON_RUNTIME_LAUNCH_H

#include "base/vector.h"

#include <profkit/runtime.h>

/* A zeroed one is empty. */
typedef struct pk_preparations {
    PK_VECTOR(struct preparation {
        const pk_runtime *calls;
        void *prepared;
    }) plugins;
    PK_VECTOR(struct variable {
        char *name;
        char *value; /* as it was; NULL if there was none */
    }) variables;
} pk_preparations;

/* The command inherits our environment, so the plugins' variables are set there. */
void pk_preparations_make(pk_preparations *self, const pk_host *host, pk_array command);

/* Sets one more variable for the command. */
void pk_preparations_set(pk_preparations *self, const char *name, const char *value);

/* Sets those back. Call it once the command has been forked. */
void pk_preparations_restore(pk_preparations *self);

/* What a plugin has prepared, or NULL. */
void *pk_preparations_find(const pk_preparations *self, const pk_runtime *calls);

void pk_preparations_clear(pk_preparations *self);

#endif
