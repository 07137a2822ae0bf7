/*
 * What a ptrace stop does to a system call, for which it is like a signal without a handler. The
 * kernel restarts most calls. Some end with EINTR, and some with the count of what they had done.
 */
#ifndef PLUGINS_COMMON_PTRACE_CALL_RULES_H
#define PLUGINS_COMMON_PTRACE_CALL_RULES_H

#include "ptrace/procfs.h"

/* Whether a thread that sleeps in the call can be stopped, and goes on as if it had not been. */
bool pk_may_stop_in(const pk_task *task, const pk_syscall *call);

/* Gives a call its first argument if only one is possible, or if `seen` is the same call. */
void pk_complete_call(const pk_task *task, pk_syscall *call, const pk_syscall *seen);

/* Of a call that still lacks it: whether a stop can be the cause of that result. */
bool pk_may_be_cut_short(const pk_task *task, const pk_syscall *call, int64_t result);

/* Whether the call has done nothing if it ends with EINTR, so that it can be made again. */
bool pk_may_restart(const pk_task *task, const pk_syscall *call);

/*
 * Of a call that would have moved all of its bytes but has moved `done`, gives a call that moves
 * the next of them. False if there are no more, or if the call may well move fewer by itself.
 */
bool pk_rest_of_call(const pk_task *task, const pk_syscall *call, uint64_t done, pk_syscall *rest);

#endif
