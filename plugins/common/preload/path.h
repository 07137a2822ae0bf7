/* Finds a library that is preloaded into a command. */
#ifndef PLUGINS_COMMON_PRELOAD_PATH_H
#define PLUGINS_COMMON_PRELOAD_PATH_H

#include <profkit/error.h>

/* It lies beside the plugin that asks. The caller frees `*path`, even after an error. */
pk_error *pk_find_preload(const char *name, char **path);

#endif
