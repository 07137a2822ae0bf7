/* The sums of each function, in the event and the threads that the user has chosen. */
#ifndef PROFKIT_TOP_TALLY_H
#define PROFKIT_TOP_TALLY_H

#include "base/short_name.h"

#include <profkit/report.h>

struct choice {
    uint32_t event;
    int32_t pid; /* each -1 for all */
    int32_t tid;
    bool charges_own;
    bool has_full_names;
};

/* It holds from one refresh to the next, as an index does not. */
struct PK_UNPADDED function_key {
    const char *name;
    uint64_t module;
};

struct function_sums {
    struct function_key key;
    uint32_t flags; /* enum pk_function_flags */
    uint64_t self;
    uint64_t total;
    const pk_weight *last; /* the last that was added to its total */
};

struct tally {
    pk_report report; /* with the chosen weights alone */
    PK_VECTOR(pk_weight) weights;
    uint64_t total;
    PK_TABLE(struct function_sums) functions;
    uint32_t *sums_of_function;
    pk_short_names names;
};

void tally_init(struct tally *tally, const pk_report *report, const struct choice *choice);
void tally_deinit(struct tally *tally);

/*
 * Divides a function's total among its callers and its callees, as arrays by row of `functions`.
 * The callers are those outside any recursion.
 */
void tally_calls(const struct tally *tally, struct function_key function, uint64_t *callers,
                 uint64_t *callees);

#endif
