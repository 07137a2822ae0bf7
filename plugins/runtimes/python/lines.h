/* The three forms in which a code object maps its instructions to lines. */
#ifndef PLUGINS_RUNTIMES_PYTHON_LINES_H
#define PLUGINS_RUNTIMES_PYTHON_LINES_H

#include "base/cursor.h"

/* The line of the instruction at a byte offset; 0 if it has none. */
uint32_t line_of(uint32_t minor, pk_cursor table, uint32_t first_line, uint64_t offset);

#endif
