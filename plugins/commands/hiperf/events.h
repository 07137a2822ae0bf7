/* hiperf's names for events. Profkit knows those with hw- and sw- as they are. */
#ifndef HIPERF_EVENTS_H
#define HIPERF_EVENTS_H

#include "syntax/syntax.h"

/* Adds the words for each -e, -g and --add-counter. */
pk_error *events_translate(pk_translation *given);

/* What `hiperf stat` counts by default. */
const char *events_counted_by_default(void);

#endif
