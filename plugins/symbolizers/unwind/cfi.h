/* Call-frame information as libdw gives it for one address: reduced to a rule, or used in full. */
#ifndef UNWIND_CFI_H
#define UNWIND_CFI_H

#include "expression.h"
#include "rule.h"

struct rule cfi_rule(const struct machine *machine, Dwarf_Frame *frame);

/* Whether `frame` starts at `address`, and is that of a function that has just been entered. */
bool cfi_begins_function(const struct machine *machine, Dwarf_Frame *frame, uint64_t address);

/*
 * Finds all of the caller's registers. It fails if the caller's stack pointer, frame pointer or
 * address needs a register that is not known; any other register just stays unknown.
 */
enum outcome cfi_step(const struct machine *machine, Dwarf_Frame *frame,
                      const struct stack_copy *copy, const struct registers *registers,
                      struct registers *caller);

#endif
