/* Adds a profile's samples to the import, once for each event that they have a value of. */
#ifndef PPROF_SAMPLES_H
#define PPROF_SAMPLES_H

#include "columns.h"

void samples_read(message *source, const column_list *events);

#endif
