/*
 * Puts records into a perf.data file or pipe. A file is valid after every flush, so a recorder that
 * is killed loses only what it had not flushed; its features are added when it is finished.
 */
#ifndef PROFKIT_PERF_WRITER_CONTAINER_H
#define PROFKIT_PERF_WRITER_CONTAINER_H

#include "perf_writer/sections.h"

#include <profkit/host.h>
#include <zstd.h>

typedef struct container {
    const pk_output *output;
    description about;
    pk_bytes records; /* those that wait for the next flush: add to them */
    pk_bytes outgoing;
    ZSTD_CCtx *zstd;
    pk_perf_file_header header;
    uint64_t size;            /* so far */
    uint32_t streams_written; /* none until the first flush */
} container;

void container_init(container *file, const pk_output *output, bool compressed);
void container_deinit(container *file);
bool container_is_pipe(const container *file);

/* There must be a stream by the first. */
pk_error *container_flush(container *file);

pk_error *container_finish(container *file);

#endif
