/* The profile's modules: which identities are one module, and what the host holds of each. */
#ifndef CORE_MODEL_MODULES_H
#define CORE_MODEL_MODULES_H

#include "model/profile.h"

/* The id of the module that an identity names in the current source, for process `pid`. */
uint32_t modules_intern(struct profile *profile, const pk_module_identity *identity, int32_t pid);

/* One of the modules that stand for no code: PK_MODULE_UNMAPPED or PK_MODULE_MARKER. */
uint32_t modules_special(struct profile *profile, uint32_t kind);

static inline const pk_module *modules_get(const struct profile *profile, uint32_t id)
{
    return &profile->modules.rows[id].module->shared;
}

/* Keeps the record's file or image, unless the module has one. */
void modules_take_content(struct profile *profile, const pk_module_record *record);

void modules_explain(struct profile *profile, uint32_t id, const char *text);
void modules_clear(struct profile *profile);

#endif
