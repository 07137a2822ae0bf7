/* Go keeps the names of its functions in .gopclntab, for its own tracebacks, even when stripped. */
#ifndef PROFKIT_SYMBOLIZERS_ELF_GO_H
#define PROFKIT_SYMBOLIZERS_ELF_GO_H

#include "symbols.h"

/* False unless the binary has such a table, from Go 1.18 or later. */
bool go_add_functions(symbol_table *table, const pk_elf *binary);

#endif
