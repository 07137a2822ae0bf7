#ifndef HTML_LISTINGS_H
#define HTML_LISTINGS_H

#include "labels.h"

#include <profkit/host.h>

/* Adds the instructions of the hottest functions, and of the one that the view names, as
 * "listings". */
pk_error *listings_export(const pk_host *host, label_set *labels, payload *out);

#endif
