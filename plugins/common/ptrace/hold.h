/*
 * Keeps a process that has just started from running until it can be observed. Unlike SIGSTOP, a
 * ptrace stop is hidden from its parent, and ends if profkit dies.
 */
#ifndef PLUGINS_COMMON_PTRACE_HOLD_H
#define PLUGINS_COMMON_PTRACE_HOLD_H

#include <profkit/collector.h>

typedef struct pk_helper pk_hold;

/*
 * Holds the main thread of the target's first process, until it is released or for two seconds.
 * Where that is not allowed, or would disturb the thread, it holds nothing.
 */
pk_hold *pk_hold_begin(const pk_target *target);

/* NULL is ignored. */
void pk_hold_release(pk_hold *helper);

#endif
