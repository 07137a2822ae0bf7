/* How V8's scripts and functions are shown, whether they come from a profile or from a live run. */
#ifndef PLUGINS_COMMON_V8_NAMES_H
#define PLUGINS_COMMON_V8_NAMES_H

#include <stdint.h>

/* A path in place of a file's URL lets reports show the source. Free the result. */
char *pk_v8_file(const char *url);

/* Rows go by name, and most scripts have many functions without one. Free the result. */
char *pk_v8_anonymous(const char *file, uint32_t line);

#endif
