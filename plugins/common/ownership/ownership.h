/* Telling the user's own code from that of libraries, runtimes and the kernel. */
#ifndef PROFKIT_OWNERSHIP_H
#define PROFKIT_OWNERSHIP_H

#include "base/table.h"
#include "pattern/pattern.h"

#include <profkit/processor.h>

typedef struct ownership {
    PK_VECTOR(pk_pattern) patterns[2]; /* of library code, and of own code */
    PK_TABLE(struct {
        const char *key;
        bool is_library;
    })
    paths;
} ownership;

/* The view's keys `own-code` and `library-code` overrule the usual rules. Clear it after an error
 * too. */
pk_error *ownership_init(ownership *self, const pk_host *host);
void ownership_clear(ownership *self);

/* The entry's texts must be interned. */
bool ownership_is_own(ownership *self, const pk_stack_entry *entry);

void ownership_warn_of_misses(const ownership *self, const pk_host *host);

#endif
