/* The part of a function's name that stays the same from one build to the next. */
#ifndef CORE_REPORT_STABLE_NAME_H
#define CORE_REPORT_STABLE_NAME_H

#include "base/text.h"

/* Drops compilers' clone suffixes and Rust's hashes. The result lives in `scratch`. */
const char *stable_name(const char *name, pk_scratch *scratch);

#endif
