/* The source lines that have samples, as the tables "sites" (where) and "lines" (how much). */
#ifndef HTML_LINES_H
#define HTML_LINES_H

#include "labels.h"
#include "sources.h"
#include "tree.h"

/*
 * Keeps the heaviest `limit` rows, and tells `sources` which lines they are.
 *
 * The lines of a range of time must be summed in the page. So unless `paths` is NULL, it adds the
 * table "sitePaths", a tree of sites, and sets `paths` for each of the report's stacks: twice its
 * node in that tree, plus 1 if that node is the stack's leaf.
 */
void lines_export(const selection *chosen, label_set *labels, const track_set *tracks,
                  uint32_t limit, source_set *sources, uint32_t *paths, payload *out);

#endif
