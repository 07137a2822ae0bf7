/* The lost samples of a recording that another tool wrote. */
#ifndef PROFKIT_PERFDATA_LOSSES_H
#define PROFKIT_PERFDATA_LOSSES_H

#include "recording.h"

/* Charges the loss that was decoded from `record` to an event that has samples, and only once. */
void losses_attribute(recording *file, pk_loss_record *loss, pk_cursor record);

#endif
