/* A command that is a plugin, and what the host does for it. */
#ifndef CORE_CLI_PLUGIN_COMMAND_H
#define CORE_CLI_PLUGIN_COMMAND_H

#include "cli/invocation.h"

struct command plugin_command(const struct plugin *plugin);

/* Offers the words to a plugin with a syntax of its own; see pk_command. It may be NULL. */
int plugin_command_translate(const struct plugin *plugin, char **words);

/* Likewise for a line, with its command, that `invocation` could not make sense of. */
int plugin_command_offer_to_perf(const struct invocation *invocation, char **words);

#endif
