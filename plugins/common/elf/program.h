/* The files that a command will run, found before it does. */
#ifndef PROFKIT_ELF_PROGRAM_H
#define PROFKIT_ELF_PROGRAM_H

#include "elf/file.h"

typedef PK_VECTOR(char *) pk_paths;

void pk_paths_clear(pk_paths *paths);

/* As execvp() finds it; for a script, its interpreter. The caller frees it; NULL if there is none.
 */
char *pk_program_find(const char *name);

/* The path of its dynamic loader, or NULL. */
const char *pk_elf_interpreter(const pk_elf *elf);

/* The libraries that it loads as it starts. Its loader lists them, and runs none of their code. */
pk_paths pk_program_libraries(const char *path);

#endif
