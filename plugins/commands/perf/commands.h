/* perf's commands: those that profkit has, with their options, and what to use for the others. */
#ifndef PLUGINS_COMMANDS_PERF_COMMANDS_H
#define PLUGINS_COMMANDS_PERF_COMMANDS_H

#include "syntax/syntax.h"

#define MOST_TABLES 4

/* Its tables leave out the options that profkit has with the same name and meaning. */
struct command {
    const char *name;
    const pk_array *tables[MOST_TABLES]; /* of pk_tool_option; the first that has a name counts */
    bool launches;
    /* Adds what depends on the whole line. Optional. */
    pk_error *(*complete)(const pk_host *host, pk_translation *given);
};

struct missing_command {
    const char *name;
    const char *advice;
};

extern const pk_array COMMANDS;         /* struct command */
extern const pk_array MISSING_COMMANDS; /* struct missing_command */

#endif
