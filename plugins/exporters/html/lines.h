/* The source lines that have samples, as the tables "sites" (where) and "lines" (how much). */
#ifndef HTML_LINES_H
#define HTML_LINES_H

#include "labels.h"
#include "sources.h"
#include "tracks.h"

/* Keeps the heaviest `limit` rows, and tells `sources` which lines they are. */
void lines_export(const selection *chosen, label_set *labels, const track_set *tracks,
                  uint32_t limit, source_set *sources, payload *out);

#endif
