/* All that the page shows beside stacks: sources, notes, events, metrics and counters. */
#ifndef HTML_FACTS_H
#define HTML_FACTS_H

#include "payload.h"
#include "selection.h"

void facts_export(const selection *chosen, payload *out);

#endif
