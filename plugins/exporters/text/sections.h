/* The parts of a text report. */
#ifndef TEXT_SECTIONS_H
#define TEXT_SECTIONS_H

#include "table.h"

/* What was run, where and for how long. */
void print_header(struct page *page);

/* One event's samples, and how many of them were lost, truncated or unnamed. */
void print_event_summary(struct page *page, const pk_event *event);

/* " (simulated, user code only)", or "". It lives in `scratch`. */
const char *event_caveats(const pk_event *event, pk_scratch *scratch);

void print_items(struct page *page);

/* The percentiles of traced calls, with histograms and the slowest ones. */
void print_latencies(struct page *page);

/* What accounts for a diff's change, or that nothing does. */
void print_causes(struct page *page);

/* The listings that the view asks for. */
pk_error *print_annotation(struct page *page, const pk_host *host);

/* A module is shown by its file name, unless another has the same one. */
void index_module_names(struct page *page);

/* The columns of the view's keys, and one item's cells in them. */
void add_key_columns(struct table *table);
void add_key_cells(struct table *table, const pk_item *item);

/* An item's trees of callers and callees. */
void print_calls(struct page *page, const pk_item *item, uint32_t event);

/* With `skip_interval_counts`, intervals show only their metrics. */
void print_counters(struct page *page, bool skip_interval_counts);

/* "python3 1234/1240", "CPU 3"; "" for everything. */
pk_short_text scope_text(const char *comm, int32_t pid, int32_t tid, int32_t cpu);

/* Returns false, and prints nothing, if the report is not a catalogue. */
bool print_catalogue(struct page *page);

#endif
