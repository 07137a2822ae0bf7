/* MiniDebugInfo: an xz-compressed ELF file in .gnu_debugdata, with the symbols not in .dynsym. */
#ifndef PROFKIT_SYMBOLIZERS_ELF_MINIDEBUGINFO_H
#define PROFKIT_SYMBOLIZERS_ELF_MINIDEBUGINFO_H

#include "elf/file.h"

/* Leaves `embedded` alone if the binary has none. */
pk_error *minidebuginfo_open(const pk_elf *binary, pk_elf **embedded);

#endif
