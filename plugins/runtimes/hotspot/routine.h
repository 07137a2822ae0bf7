/* Divides a blob into routines, and says how each kind of them is entered. */
#ifndef HOTSPOT_ROUTINE_H
#define HOTSPOT_ROUTINE_H

#include "blob.h"

/* The routine with code at `pc`, or NULL. It is valid until the next call. */
struct routine *routine_at(struct vm *vm, struct blob *blob, uint64_t pc);

/* The rule that its instructions give for `pc`, or NULL. */
const struct rule *routine_rule(struct vm *vm, const struct blob *blob, struct routine *routine,
                                uint64_t pc, bool interrupted);

void routine_name(const struct vm *vm, const struct blob *blob, const struct routine *routine,
                  char name[NAME_SIZE]);

#endif
