/* Writes a HIPERF_PB_ stream from a finished report and a replay of its samples. */
#ifndef PROFKIT_HIPERF_STREAM_H
#define PROFKIT_HIPERF_STREAM_H

#include <profkit/host.h>

/* `written` gets the number of samples. */
pk_error *write_stream(const pk_host *host, const pk_report *report, uint64_t *written);

#endif
