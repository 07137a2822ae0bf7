/* Chooses for each input file the collector that knows its content. */
#ifndef CORE_CLI_INPUTS_H
#define CORE_CLI_INPUTS_H

#include "cli/invocation.h"

/* The collector for inputs that say nothing else, such as a missing file. Its options are flags. */
#define DEFAULT_READER "perfdata"

/* `entry` is the default reader's. Moves those of its inputs that others read into new entries. */
pk_error *inputs_distribute(struct invocation *invocation, struct node *entry);

#endif
