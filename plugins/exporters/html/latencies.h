/* The latencies of traced calls, and levels such as the size of the heap. */
#ifndef HTML_LATENCIES_H
#define HTML_LATENCIES_H

#include "labels.h"

void latencies_export(label_set *labels, payload *out);
void levels_export(const pk_report *report, payload *out);

#endif
