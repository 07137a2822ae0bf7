/* One event's profile of one binary, in one of the forms that BOLT reads. */
#ifndef PROFKIT_FDATA_PROFILE_H
#define PROFKIT_FDATA_PROFILE_H

#include "binary.h"

enum profile_form {
    FORM_SAMPLES,       /* no_lbr fdata */
    FORM_EDGES,         /* fdata with branches and fall-throughs */
    FORM_PRE_AGGREGATED /* branches and ranges, from which BOLT works out the fall-throughs */
};

typedef struct profile {
    enum profile_form form;
    pk_scratch text;   /* the whole file */
    uint64_t count;    /* the samples or taken branches in it; 0 if it is empty */
    uint64_t unplaced; /* samples that are in the binary, but in none of its functions */
} profile;

/* Release `text` with pk_vector_clear(). */
profile profile_of_samples(const binary *target, uint32_t event);
profile profile_of_edges(const binary *target, uint32_t event);

/* An order that does not depend on the order of samples. */
static inline int compare_places(place a, place b)
{
    int order = strcmp(a.function ? a.function : "", b.function ? b.function : "");
    return order ? order : PK_COMPARE(a.offset, b.offset);
}

#endif
