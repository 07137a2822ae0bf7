#ifndef TEXT_SHORTEN_H
#define TEXT_SHORTEN_H

#include "base/text.h"

/*
 * Makes a printable name fit in `columns`. The insides of brackets go first, from the deepest
 * outwards, so that what is left is still balanced. The result may live in `scratch`.
 */
const char *shorten(const char *name, size_t columns, pk_scratch *scratch);

#endif
