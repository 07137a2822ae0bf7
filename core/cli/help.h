/* Help texts, made from the option tables. */
#ifndef CORE_CLI_HELP_H
#define CORE_CLI_HELP_H

#include "cli/invocation.h"

/* `commands` has `struct command` rows. */
void help_overview(pk_array commands, FILE *stream);

void help_command(const struct invocation *invocation);

/* Options as a pipeline spells them. */
void help_options(pk_array options);

/* A term, and beside it a text that is wrapped to fit. */
void help_entry(const char *term, const char *text);

#endif
