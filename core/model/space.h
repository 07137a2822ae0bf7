/* The code that is mapped in one address space. */
#ifndef CORE_MODEL_SPACE_H
#define CORE_MODEL_SPACE_H

#include "base/vector.h"

#include <profkit/module.h>

struct space {
    struct {
        pk_mapping *rows; /* sorted and disjoint */
        uint32_t count;
    } mappings;
    /* The rows have spare room on both sides: the kernel maps downwards, and /proc lists upwards.
     */
    pk_mapping *buffer;
    uint32_t buffer_size;
    uint64_t version;          /* unique among all spaces, and new after each change */
    uint64_t base_version;     /* likewise, but kept when a new mapping only fills a gap */
    bool shares_base_version;  /* with a parent or child, which may fill that gap otherwise */
    uint32_t anonymous_module; /* PK_NONE if it has no anonymous code */
};

enum space_change {
    SPACE_UNCHANGED,
    SPACE_GAP_FILLED,
    SPACE_CODE_REPLACED
};

/* Adds a mapping in place of whatever it overlaps. */
enum space_change space_map(struct space *space, pk_mapping mapping);

/* Replaces its mappings with copies of another's. */
void space_copy(struct space *space, const struct space *original);
void space_clear(struct space *space);

/* The mapping that holds an address, or NULL. */
const pk_mapping *space_find(const struct space *space, uint64_t address);

#endif
