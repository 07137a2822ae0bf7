/* Finds the instructions by which a call of a function can end. */
#ifndef PLUGINS_COLLECTORS_TRACER_CALLS_EXITS_H
#define PLUGINS_COLLECTORS_TRACER_CALLS_EXITS_H

#include "functions.h"

typedef struct site {
    uint64_t address;
    uint32_t flags; /* enum probe_flags */
} site;

typedef PK_VECTOR(site) sites;

/* The entry comes first. An error says why a probe would not be safe, or its times not true. */
pk_error *exits_find(const binary *file, const function *traced, sites *found);

#endif
