/* Help texts, made from the option tables. */
#ifndef CORE_CLI_HELP_H
#define CORE_CLI_HELP_H

#include "base/help.h"
#include "cli/invocation.h"

/* `commands` has `struct command` rows. */
void help_overview(pk_array commands, FILE *stream);

void help_command(const struct invocation *invocation);

/* Options as a pipeline spells them. */
void help_options(pk_array options);

#endif
