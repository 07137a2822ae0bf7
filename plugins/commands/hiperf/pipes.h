/* --pipe_input and --pipe_output: the lines by which hiperf's client library steers a run. */
#ifndef HIPERF_PIPES_H
#define HIPERF_PIPES_H

#include "recorder.h"

/* Returns the exit status, once the run is over. */
int32_t pipes_serve(const pk_host *host, const pk_invocation *invocation,
                    const pk_translation *given);

#endif
