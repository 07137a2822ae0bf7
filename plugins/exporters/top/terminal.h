/*
 * Taking over the terminal, and giving it back however the process ends. Meanwhile, what profkit
 * and a launched command write is held in temporary files, and comes out afterwards.
 */
#ifndef PROFKIT_TOP_TERMINAL_H
#define PROFKIT_TOP_TERMINAL_H

#include "base/text.h"

#include <profkit/host.h>

enum style {
    STYLE_PLAIN,
    STYLE_OWN,
    STYLE_KERNEL,
    STYLE_HOT,
    STYLE_HEADING
};

pk_error *terminal_take(const pk_output *output);
void terminal_give_back(void);

/* False after a signal, too. */
bool terminal_is_ours(void);

/* The next key, as ncurses numbers it; or -1. */
int terminal_key(bool waits);

/* Draws printable text at the cursor, as much as fits. */
void terminal_write(enum style style, bool is_selected, const char *text);

/* Puts profkit's newest message into `message`, if there has been one since the last call. */
bool terminal_read_message(pk_scratch *message);

#endif
