/*
 * Finding the files of a module. Every path that is tried goes to pk_host.explain, with the reason
 * if it is refused. A file whose build id differs from the module's is never returned.
 *
 *     pk_elf_search search = {.host = host, .module = module};
 *     PK_AUTO_ELF pk_elf *binary = pk_elf_find_binary(&search);
 *     PK_AUTO_ELF pk_elf *debug = pk_elf_find_debug_file(&search, binary);
 */
#ifndef PROFKIT_ELF_SEARCH_H
#define PROFKIT_ELF_SEARCH_H

#include "elf/file.h"

#include <profkit/host.h>

typedef struct pk_elf_search {
    const pk_host *host;
    const pk_module *module;
    /*
     * Optional: a last resort, such as a server. It returns a path to be freed, or NULL. `debug`
     * tells a debug file from a binary.
     */
    char *(*fetch)(const struct pk_elf_search *search, pk_build_id id, bool debug);
    void *fetcher;
} pk_elf_search;

/*
 * The file that holds the module's code, or NULL. If only another build was found, it warns. For a
 * kernel it is a vmlinux, and for a kernel module an uncompressed .ko file.
 */
pk_elf *pk_elf_find_binary(const pk_elf_search *search);

/* A separate file with its DWARF or else its symbol table, or NULL. `binary` may be NULL. */
pk_elf *pk_elf_find_debug_file(const pk_elf_search *search, const pk_elf *binary);

/* Whether `owner` keeps part of its DWARF in a file that it shares with others, as dwz arranges. */
bool pk_elf_needs_supplement(const pk_elf *owner);

/* That file, or NULL. */
pk_elf *pk_elf_find_supplement(const pk_elf_search *search, const pk_elf *owner);

/* The .dwp file that holds the split DWARF of `owner`, or NULL. Its units have ids to check. */
pk_elf *pk_elf_find_package(const pk_elf_search *search, const pk_elf *owner);

/* Adds a line to what is known of a module, unless it is there already. */
PK_PRINTF(3, 4)
void pk_explain(const pk_host *host, const pk_module *module, const char *format, ...);

/* FOLDER/.build-id/ab/cdef...SUFFIX, to be freed. */
char *pk_build_id_path(const char *folder, pk_build_id id, const char *suffix);

#endif
