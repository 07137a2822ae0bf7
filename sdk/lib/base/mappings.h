/* The code that is mapped in one address space. A zeroed one is empty. */
#ifndef PROFKIT_BASE_MAPPINGS_H
#define PROFKIT_BASE_MAPPINGS_H

#include "base/vector.h"

#include <profkit/module.h>

typedef struct pk_mappings {
    pk_mapping *rows; /* sorted and disjoint */
    uint32_t count;
    /* The rows have room on both sides: the kernel maps downwards, and /proc lists upwards. */
    uint32_t buffer_size;
    pk_mapping *buffer;
} pk_mappings;

enum pk_mappings_change {
    PK_MAPPINGS_UNCHANGED,
    PK_MAPPINGS_GAP_FILLED,
    PK_MAPPINGS_CODE_REPLACED
};

/* Adds a mapping in place of whatever it overlaps. */
enum pk_mappings_change pk_mappings_add(pk_mappings *mappings, pk_mapping mapping);

/* Replaces its rows with copies of another's. */
void pk_mappings_copy(pk_mappings *mappings, const pk_mappings *original);
void pk_mappings_clear(pk_mappings *mappings);

/* The mapping that holds an address, or NULL. */
const pk_mapping *pk_mappings_find(const pk_mappings *mappings, uint64_t address);

#endif
