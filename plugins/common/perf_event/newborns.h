/*
 * Gives each new thread counters of its own, as soon as its birth is known. That misses its first
 * moments, so it is only for where inherited counters cannot be told apart. This is inside the
 * engine.
 */
#ifndef PROFKIT_PERF_EVENT_NEWBORNS_H
#define PROFKIT_PERF_EVENT_NEWBORNS_H

#include "perf_event/ledger.h"

typedef struct pk_newborn {
    int32_t tid;
    pk_target target;
    pk_attachment counters;
} pk_newborn;

/* Set the first two fields. */
typedef struct pk_newborns {
    const pk_ledger *ledger;
    const pk_attachment *model; /* whose requests each gets */
    PK_VECTOR(pk_newborn *) living;
    uint32_t adopted;
    uint32_t missed; /* they had ended */
    uint32_t refused;
    pk_error *refusal; /* the first */
} pk_newborns;

void pk_newborns_adopt(pk_newborns *newborns, int32_t tid, bool on);

/* Books the counts of a thread that has ended, if it was adopted, and forgets it. */
void pk_newborns_retire(pk_newborns *newborns, int32_t tid, pk_tallies *tallies);

/* Books what the living have counted so far. */
void pk_newborns_book(const pk_newborns *newborns, pk_tallies *tallies);

pk_error *pk_newborns_switch(pk_newborns *newborns, bool on);

void pk_newborns_clear(pk_newborns *newborns);

#endif
