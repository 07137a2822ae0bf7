/* Whether a command's allocations can be recorded. */
#ifndef PLUGINS_COLLECTORS_TRACER_HEAP_COMMAND_H
#define PLUGINS_COLLECTORS_TRACER_HEAP_COMMAND_H

#include <profkit/error.h>

pk_error *command_check(const char *name);

#endif
