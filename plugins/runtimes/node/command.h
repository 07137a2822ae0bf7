/* Tells whether a command may run Node.js. The environment of any other is left alone. */
#ifndef PROFKIT_RUNTIMES_NODE_COMMAND_H
#define PROFKIT_RUNTIMES_NODE_COMMAND_H

#include "base/memory.h"

/* `command` has `const char *` rows. */
bool may_lead_to_node(pk_array command);

#endif
