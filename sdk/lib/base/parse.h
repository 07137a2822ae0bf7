/* Reads values as the host reads those of options. False means that the text is not one. */
#ifndef PROFKIT_BASE_PARSE_H
#define PROFKIT_BASE_PARSE_H

#include "base/vector.h"

bool pk_parse_duration(const char *text, int64_t *nanoseconds); /* 250ms; without a unit, seconds */
bool pk_parse_size(const char *text, int64_t *bytes);           /* 32K */
bool pk_parse_bool(const char *text, int64_t *result);          /* true, yes, on or 1 */
bool pk_parse_integer(const char *text, int64_t *result);       /* 10 or 0xa */
bool pk_parse_real(const char *text, double *result);           /* 0.5, or 0.5% for the same */

/* Splits at commas outside brackets, so that `f(int, int)` and `{cycles,faults}` stay whole. */
void pk_split_list(const char *text, pk_arena *arena, pk_texts *texts);

#endif
