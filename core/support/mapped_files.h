/*
 * Plugins map the binaries that they read, and a build may truncate one meanwhile. Zeros in place
 * of the lost page cost some names, where SIGBUS would cost the whole profile.
 */
#ifndef CORE_SUPPORT_MAPPED_FILES_H
#define CORE_SUPPORT_MAPPED_FILES_H

#include <stdbool.h>

void mapped_files_guard(void);

/* Whether zeros have been read in place of a file's content. */
bool mapped_files_shrank(void);

#endif
