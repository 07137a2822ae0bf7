/* Turns the counts of instructions into those of source lines, as the compiler will look them up.
 */
#ifndef PROFKIT_AUTOFDO_SOURCE_H
#define PROFKIT_AUTOFDO_SOURCE_H

#include "counts.h"
#include "profile.h"

/* What the user may have to be told. */
typedef struct attribution {
    uint64_t placed;     /* the sum of the counts that are in the profile */
    uint64_t left_out;   /* and of those in code that DWARF does not describe */
    const char *homonym; /* a name that several of the functions have, or NULL */
} attribution;

pk_error *source_attribute(const program *target, const counts *counted, profile *tree,
                           attribution *result);

#endif
