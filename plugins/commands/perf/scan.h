/* Goes through a line that mixes perf's options with profkit's flags, and translates the former. */
#ifndef PLUGINS_COMMANDS_PERF_SCAN_H
#define PLUGINS_COMMANDS_PERF_SCAN_H

#include "commands.h"

#include <profkit/command.h>

/*
 * Fills the translation's words, which begin with the command, and its arguments. Its uses are
 * those of perf's options. Flags that neither side knows are kept, for the host to report.
 */
pk_error *scan_line(const pk_host *host, const pk_invocation *invocation,
                    const struct command *command, pk_translation *translation);

#endif
