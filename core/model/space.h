/* The code that is mapped in one address space. */
#ifndef CORE_MODEL_SPACE_H
#define CORE_MODEL_SPACE_H

#include "base/mappings.h"

struct space {
    pk_mappings mappings;
    uint64_t version;          /* unique among all spaces, and new after each change */
    uint64_t base_version;     /* likewise, but kept when a new mapping only fills a gap */
    bool shares_base_version;  /* with a parent or child, which may fill that gap otherwise */
    uint32_t anonymous_module; /* PK_NONE if it has no anonymous code */
};

#endif
