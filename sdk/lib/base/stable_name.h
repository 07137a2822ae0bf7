/* The part of a function's name that stays the same from one build to the next. */
#ifndef PROFKIT_BASE_STABLE_NAME_H
#define PROFKIT_BASE_STABLE_NAME_H

#include "base/text.h"

/* Drops compilers' clone suffixes and Rust's hashes. The result lives in `scratch`. */
const char *pk_stable_name(const char *name, pk_scratch *scratch);

#endif
