/* Hands an imported profile to the host, as one source. */
#ifndef PROFKIT_IMPORT_EMIT_H
#define PROFKIT_IMPORT_EMIT_H

#include "import/import.h"

/* It puts the samples of a timed import in order. */
pk_error *pk_import_emit(pk_import *import);

#endif
