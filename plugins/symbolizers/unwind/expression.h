/* Evaluates the DWARF expressions of call-frame rules, as libdw has decoded them. */
#ifndef UNWIND_EXPRESSION_H
#define UNWIND_EXPRESSION_H

#include "copy.h"
#include "machine.h"

#include <elfutils/libdw.h>

struct environment {
    const struct registers *registers;
    const struct stack_copy *copy;
    uint64_t cfa;
};

struct location {
    uint64_t number;
    bool is_value; /* otherwise `number` is the address of the value */
};

enum outcome evaluate(const Dwarf_Op *operations, size_t count,
                      const struct environment *environment, struct location *result);

#endif
