/* Finds the line of an instruction. */
#ifndef PROFKIT_RUBY_LINES_H
#define PROFKIT_RUBY_LINES_H

#include "objects.h"

/* `position` counts words from the start of the body's code. 0 if the line is unknown. */
uint32_t read_line(const struct vm *vm, uint64_t body, uint32_t position);

#endif
