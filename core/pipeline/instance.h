/* Making a plugin's instance, and the host table that it calls back through. */
#ifndef CORE_PIPELINE_INSTANCE_H
#define CORE_PIPELINE_INSTANCE_H

#include "pipeline/state.h"

/* Adds it to the list. */
pk_error *instance_create(struct run *run, const struct stage *stage, instance_list *list);
void instance_destroy(struct instance *instance);

#endif
