/*
 * A program that starts while it is traced gets none of the rights of its file. That happens to a
 * thread that is interrupted in the first microseconds of its execve().
 */
#ifndef PLUGINS_COMMON_PTRACE_SETUID_H
#define PLUGINS_COMMON_PTRACE_SETUID_H

#include "ptrace/procfs.h"

/*
 * For a thread that is stopped before its program's first instruction. If the program lacks its
 * rights, changes the registers so that it starts again once it is let go, and returns true.
 */
bool pk_repeat_exec_for_rights(pk_task *task, pk_registers *registers);

#endif
