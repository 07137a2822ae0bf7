/* The page that the build made of page/, with a profile put into it. */
#ifndef HTML_PAGE_H
#define HTML_PAGE_H

#include "base/vector.h"

void page_write(FILE *stream, const pk_bytes *profile);

#endif
