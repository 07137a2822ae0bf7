#ifndef HTML_CAUSES_H
#define HTML_CAUSES_H

#include "labels.h"

/* Adds what accounts for a diff's change, as "causes", and a "verdict" for when nothing does. */
void causes_export(label_set *labels, payload *out);

#endif
