/* Observing the target: hold the command, open the collectors, start, exec, read, stop, drain. */
#ifndef CORE_PIPELINE_LIVE_H
#define CORE_PIPELINE_LIVE_H

#include "pipeline/control.h"
#include "pipeline/state.h"

/* A client that asked for the stop is left waiting, for when the outputs are written. */
pk_error *live_collect(struct run *run, struct control *control);

#endif
