#ifndef CORE_CLI_PIPELINES_H
#define CORE_CLI_PIPELINES_H

#include "cli/invocation.h"

/* Reads the pipeline that the first argument names. */
pk_error *compose_from_file(struct invocation *invocation, const char *default_exporter);

#endif
