/* The properties of a live source: which machine it ran on, when, and how busy that was. */
#ifndef CORE_LIVE_MACHINE_H
#define CORE_LIVE_MACHINE_H

#include "base/proc.h"
#include "pipeline/state.h"

/* Emits the machine, the labels and the command. Returns what machine_describe_load() needs. */
pk_cpu_times machine_describe(struct run *run, const pk_target *target);

void machine_describe_load(struct run *run, pk_cpu_times start);

#endif
