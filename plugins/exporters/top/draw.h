#ifndef PROFKIT_TOP_DRAW_H
#define PROFKIT_TOP_DRAW_H

#include "browser.h"

/* Draws the screen, scrolled so that the cursor is in sight. */
void draw(struct browser *browser);

/* Prints the hottest functions as plain lines, which stay once the screen is gone. */
void draw_plainly(const struct browser *browser, FILE *stream);

#endif
