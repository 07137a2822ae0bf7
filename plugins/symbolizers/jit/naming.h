/* The distinct addresses of a lookup, and which pieces of JIT code have covered each. */
#ifndef PROFKIT_SYMBOLIZERS_JIT_NAMING_H
#define PROFKIT_SYMBOLIZERS_JIT_NAMING_H

#include "base/text.h"

#include <profkit/symbolizer.h>

typedef struct sampled_address {
    uint64_t address;
    uint32_t first; /* the first piece of code that held it, or PK_NONE */
    uint32_t last;  /* likewise, the newest so far */
} sampled_address;

typedef struct naming {
    const pk_lookup *lookup;
    PK_VECTOR(sampled_address) addresses;
    bool *answered; /* by question */
    uint32_t unanswered;
    pk_scratch scratch;
} naming;

void naming_init(naming *self, const pk_lookup *lookup);
void naming_deinit(naming *self);

/* Forgets all code, for the next file. */
void naming_reset(naming *self);

/* Notes that `piece` was loaded at this range. False if that holds none of the addresses. */
bool naming_add_code(naming *self, uint64_t start, uint64_t size, uint32_t piece);

const sampled_address *naming_address(const naming *self, uint32_t question);

/* Demangles the symbol's name. */
void naming_answer(naming *self, uint32_t question, pk_symbol symbol);

#endif
