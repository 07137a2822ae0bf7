/* Turns the entries of a process's ring into records. They are foreign bytes. */
#ifndef PLUGINS_COLLECTORS_TRACER_HEAP_ENTRIES_H
#define PLUGINS_COLLECTORS_TRACER_HEAP_ENTRIES_H

#include "process.h"

/* Emits those that are there now. */
pk_error *entries_read(heap_run *run, process *owner);

#endif
