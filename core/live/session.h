/* Observing the target: hold the command, open the collectors, start, exec, read, stop, drain. */
#ifndef CORE_LIVE_SESSION_H
#define CORE_LIVE_SESSION_H

#include "live/control.h"
#include "pipeline/state.h"

/* A client that asked for the stop is left waiting, for when the outputs are written. */
pk_error *session_collect(struct run *run, struct control *control);

#endif
