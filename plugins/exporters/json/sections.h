/* The members of the top-level object, each as docs/json.md describes it. */
#ifndef JSON_SECTIONS_H
#define JSON_SECTIONS_H

#include "listing/listing.h"
#include "writer.h"

/* meta, sources, notes and events */
void write_run(struct writer *writer);

/* metrics and counters */
void write_counters(struct writer *writer);

/* comparisons, causes and items */
void write_items(struct writer *writer);

/* samples, self and inclusive; `cells` has one for each event, or is NULL for zeros */
void put_cells(const pk_report *report, cJSON *object, const pk_cell *cells);

/* latencies and levels, if the report has them */
void write_latencies(struct writer *writer);
void write_levels(struct writer *writer);

/* annotations */
void write_annotations(struct writer *writer, const listing_set *set);

/* frames, stacks and branches, if the view has them */
void write_stacks(struct writer *writer);

#endif
