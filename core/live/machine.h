/* The properties of a live source: which machine it ran on, when, and how busy that was. */
#ifndef CORE_LIVE_MACHINE_H
#define CORE_LIVE_MACHINE_H

#include "pipeline/state.h"

/* Time that all CPUs have spent, in ticks. */
struct cpu_times {
    uint64_t all;
    uint64_t idle;
};

/* Emits the machine, the labels and the command. Returns what machine_describe_load() needs. */
struct cpu_times machine_describe(struct run *run, const pk_target *target);

void machine_describe_load(struct run *run, struct cpu_times start);

#endif
