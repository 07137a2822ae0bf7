/* Asking the run's symbolizers for a function's machine code, and about addresses without samples.
 */
#ifndef PROFKIT_CODE_H
#define PROFKIT_CODE_H

#include "base/pool.h"

#include <profkit/host.h>

typedef struct machine_code {
    pk_bytes bytes; /* first, so that PK_AUTO_VECTOR releases it */
    uint32_t machine;
    uint64_t offset; /* of its start, in the module */
    uint64_t time;   /* see pk_code_request */
} machine_code;

/* Whether a frame ran machine code whose bounds are known, as an interpreted one did not. */
bool code_is_native(const pk_report *report, const pk_frame *frame);

/* The code of the function that was compiled at such a frame. An error says why there is none. */
pk_error *code_read(const pk_host *host, const pk_report *report, const pk_frame *frame,
                    machine_code *code);

/* Copies of the symbolizers' answers. A zeroed one is empty. */
typedef struct code_names {
    PK_VECTOR(pk_question) questions;
    PK_VECTOR(pk_array) chains; /* pk_symbol, by question; empty if nothing is known */
    pk_arena arena;
    pk_pool texts;
} code_names;

/* Sorts the questions, and asks them. */
void code_names_ask(code_names *names, const pk_host *host, const pk_module *module);

/* The chain of one of the questions. */
pk_array code_names_chain(const code_names *names, uint64_t offset, uint64_t time);

void code_names_clear(code_names *names);

#endif
