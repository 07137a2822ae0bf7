/* The members of the top-level object, each as docs/json.md describes it. */
#ifndef JSON_SECTIONS_H
#define JSON_SECTIONS_H

#include "writer.h"

/* meta, sources, notes and events */
void write_run(struct writer *writer);

/* metrics and counters */
void write_counters(struct writer *writer);

/* comparisons and items */
void write_items(struct writer *writer);

/* frames, stacks and branches, if the view has them */
void write_stacks(struct writer *writer);

#endif
