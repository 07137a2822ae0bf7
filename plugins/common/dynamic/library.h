/* A shared library that is opened when it is needed, so that other runs do without it. */
#ifndef PROFKIT_DYNAMIC_LIBRARY_H
#define PROFKIT_DYNAMIC_LIBRARY_H

#include <profkit/error.h>

typedef struct pk_library_call {
    const char *name;
    void *pointer; /* to the function pointer that gets its address */
} pk_library_call;

/*
 * Finds every call, or fails with a message that ends in `cure`. `calls` ends with a NULL name.
 * The library stays loaded; `handle`, which may be NULL, gets what dlsym() takes.
 */
pk_error *pk_library_load(const char *file, const char *cure, const pk_library_call *calls,
                          void **handle);

#endif
