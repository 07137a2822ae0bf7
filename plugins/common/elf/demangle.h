/* Turning linkage names into the names that people wrote. */
#ifndef PROFKIT_ELF_DEMANGLE_H
#define PROFKIT_ELF_DEMANGLE_H

#include "base/text.h"

/* A name that would expand to more bytes than this stays mangled. */
#define PK_DEMANGLED_LIMIT (1 << 20)

/*
 * Demangles C++ (with its parameters), both manglings of Rust (without hashes), D, OCaml and the
 * modules of gfortran. The result is `name` itself if that is none of them; otherwise it lives in
 * `scratch` until that is used again.
 */
const char *pk_demangle(const char *name, pk_scratch *scratch);

/* Likewise. C functions can have such names too, so the caller must know of the language. */
const char *pk_demangle_ada(const char *name, pk_scratch *scratch);
const char *pk_demangle_haskell(const char *name, pk_scratch *scratch);

#endif
