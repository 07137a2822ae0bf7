/* Prints help in the layout of profkit's own, for a command that has a syntax of its own. */
#ifndef PROFKIT_BASE_HELP_H
#define PROFKIT_BASE_HELP_H

#include <stddef.h>

/* Ends a line of which `indent` columns are taken, and indents further lines as much. */
void pk_help_wrap(const char *text, size_t indent);

/* A term, and beside it a text that is wrapped to fit. */
void pk_help_entry(const char *term, const char *text);

#endif
