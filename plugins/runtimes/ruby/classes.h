/* The name of the class or module that owns a method. */
#ifndef PROFKIT_RUBY_CLASSES_H
#define PROFKIT_RUBY_CLASSES_H

#include "objects.h"

/*
 * Reads "Shop", and returns what goes between that and a method's name: "#", or "." if the owner
 * is the singleton of Shop. NULL if it has no name.
 */
const char *read_owner(struct vm *vm, uint64_t owner, char name[TEXT_LIMIT]);

#endif
