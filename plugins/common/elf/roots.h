/* The root folders of processes that see other files than we do, as in a container or a chroot. */
#ifndef PROFKIT_ELF_ROOTS_H
#define PROFKIT_ELF_ROOTS_H

#include "base/text.h"

#include <profkit/module.h>

typedef PK_VECTOR(pk_short_text) pk_roots;

/*
 * "/proc/PID/root" for each such root among the living processes that mapped the module. None is
 * held open, since that would keep it from being unmounted. The caller clears the result.
 */
pk_roots pk_roots_of(const pk_module *module);

#endif
