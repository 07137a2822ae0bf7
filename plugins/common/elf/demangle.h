/* Turning linkage names into the names that people wrote. */
#ifndef PROFKIT_ELF_DEMANGLE_H
#define PROFKIT_ELF_DEMANGLE_H

#include "base/text.h"

/* A name that would expand to more bytes than this stays mangled. */
#define PK_DEMANGLED_LIMIT (1 << 20)

/*
 * Demangles C++ (with its parameters), both manglings of Rust (without hashes) and D. The result
 * is `name` itself if that is none of them; otherwise it lives in `scratch` until that is used
 * again.
 */
const char *pk_demangle(const char *name, pk_scratch *scratch);

#endif
