/* Judges a diff for `fail-above`. */
#ifndef PROFKIT_ITEMS_GATE_H
#define PROFKIT_ITEMS_GATE_H

#include <profkit/processor.h>

extern const pk_diff_gate GATE;

#endif
