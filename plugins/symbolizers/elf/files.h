/* The files of one module, with the tables that are read from them whole. */
#ifndef PROFKIT_SYMBOLIZERS_ELF_FILES_H
#define PROFKIT_SYMBOLIZERS_ELF_FILES_H

#include "plt.h"

#include "elf/search.h"
#include "elf/section.h"

/* Any of the files may be NULL. */
typedef struct module_files {
    pk_elf_search search;
    pk_elf *binary;
    pk_elf *debug;
    pk_elf *mini;
    const pk_elf *dwarf; /* the one of them that may have it */
    symbol_table symbols;
    plt stubs;
    pk_elf_extents unwound;
    bool has_read_unwound;
} module_files;

/* NULL if there is no file. After an error, the other symbols can still be used. */
module_files *files_open(pk_elf_search search, pk_error **error);
void files_close(module_files *files);

pk_error *files_read_symbols(module_files *files);
void files_deinit(module_files *files);

/* See bounds.h. They are read when first needed. */
const pk_elf_extents *files_unwound_functions(module_files *files);

/* Files that stay open between lookups, the last used last. A zeroed list is empty. */
typedef PK_VECTOR(module_files *) kept_files;

/* Takes them over. Those that must not stay open, and the longest unused, are closed. */
void files_keep(kept_files *kept, module_files *files);

/* Hands them back, or returns NULL. */
module_files *files_take(kept_files *kept, const pk_module *module);

void files_close_kept(kept_files *kept);

#endif
