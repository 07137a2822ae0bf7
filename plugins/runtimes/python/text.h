/* Reads a str object. */
#ifndef PLUGINS_RUNTIMES_PYTHON_TEXT_H
#define PLUGINS_RUNTIMES_PYTHON_TEXT_H

#include "layout.h"

/* The characters of an ASCII str, or as many of them as the piece has. Otherwise empty. */
pk_array text_in_piece(const struct cpython *python, const pk_piece *object, bool *is_whole);

/* As UTF-8, to be freed. NULL if there is no str at that address, or a very long one. */
char *text_read(const struct cpython *python, uint64_t address);

#endif
