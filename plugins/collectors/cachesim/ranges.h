/*
 * callgrind lists the jumps that were taken, but not how often control fell from one instruction
 * to the next. That follows from the counts: what a jump did not take away, and none brought.
 */
#ifndef CACHESIM_RANGES_H
#define CACHESIM_RANGES_H

#include "dump.h"

typedef PK_VECTOR(branch) ranges;

/*
 * Adds runs of instructions that ran straight through, calls included. For each pair of
 * neighbours, exactly one range holds both.
 */
void ranges_derive(const profile *counts, ranges *derived);

#endif
