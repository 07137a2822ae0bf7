/* Draws the boxes. The picture is whole without its script, which adds zoom and search. */
#ifndef PROFKIT_SVG_PICTURE_H
#define PROFKIT_SVG_PICTURE_H

#include "boxes.h"

#include <stdio.h>

struct picture {
    const pk_report *report;
    const pk_comparison *comparison; /* or NULL */
    const pk_event *event;           /* whose weights are the widths */
    const struct boxes *boxes;
    const char *title;
    double width; /* in pixels */
};

void picture_write(const struct picture *picture, FILE *stream);

#endif
