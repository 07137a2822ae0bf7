/* Ruby numbers every name, such as a method's. Its table of them is ruby_global_symbols. */
#ifndef PROFKIT_RUBY_IDS_H
#define PROFKIT_RUBY_IDS_H

#include "objects.h"

/* Call it only once Ruby runs code: before that, there is no table to find. */
bool read_id(struct vm *vm, uint64_t id, char text[TEXT_LIMIT]);

#endif
