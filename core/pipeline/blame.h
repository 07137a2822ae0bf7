/* Saying which plugin failed. */
#ifndef CORE_PIPELINE_BLAME_H
#define CORE_PIPELINE_BLAME_H

#include "pipeline/state.h"

/* Puts the plugin's name before an error, and the place of a user's mistake. NULL stays NULL. */
pk_error *blame(const struct instance *instance, pk_error *error);

/*
 * Takes the result of a call to an exporter, a processor or a listener. If it or a write has
 * failed, logs that and drops the plugin from the run. Returns whether the plugin is still in.
 */
bool check_call(struct instance *instance, pk_error *error);

#endif
