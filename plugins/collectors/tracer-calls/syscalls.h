/* Each system call is a function of a made-up kernel module, so that it can be a stack's leaf. */
#ifndef PLUGINS_COLLECTORS_TRACER_CALLS_SYSCALLS_H
#define PLUGINS_COLLECTORS_TRACER_CALLS_SYSCALLS_H

#include "base/text.h"

#include <profkit/host.h>

/* Emits that module, and its names. */
pk_error *syscalls_describe(const pk_host *host);

uint64_t syscall_address(uint32_t number);

/* "ENOENT" */
pk_short_text error_name(uint32_t number);

#endif
