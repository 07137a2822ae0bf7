/* hiperf's commands, and what of each a table cannot translate. */
#ifndef HIPERF_COMMANDS_H
#define HIPERF_COMMANDS_H

#include "syntax/syntax.h"

struct command {
    const char *name;
    const pk_syntax *syntax;
    /* Adds the name of profkit's command, and flags that depend on several options. */
    pk_error *(*begin_words)(pk_translation *given);
};

extern const pk_array COMMANDS;

/* Where `record` writes. */
const char *recording_path(const pk_translation *given);

#endif
