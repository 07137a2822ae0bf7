/* What ended each wait, as the list "wakers" and the tree "wakerPaths" of their stacks. */
#ifndef HTML_WAKERS_H
#define HTML_WAKERS_H

#include "labels.h"

/* Yields for each of the report's threads its waker + 1, or 0. The caller frees the result. */
uint32_t *wakers_export(const pk_report *report, label_set *labels, payload *out);

#endif
