/* Looking for programs on PATH. */
#ifndef CACHESIM_PROGRAMS_H
#define CACHESIM_PROGRAMS_H

/*
 * The name under which to run Valgrind, or NULL if it is not installed. Debian's `valgrind` is a
 * script that changes the library path and C++ allocators of the target, so its binary is
 * preferred.
 */
const char *valgrind_name(void);

/*
 * The programs on PATH and in the system's folders that gain privileges when they are run, which
 * Valgrind refuses to do. They are separated by commas. Free it.
 */
char *privileged_programs(void);

#endif
