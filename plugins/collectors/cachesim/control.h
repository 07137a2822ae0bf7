/* Switching the simulation on and off in running processes, through Valgrind's vgdb. */
#ifndef CACHESIM_CONTROL_H
#define CACHESIM_CONTROL_H

#include "simulation.h"

/*
 * Brings every process to the wanted state, and waits for that. One that is switched off writes
 * its counts, so it may be killed afterwards.
 */
pk_error *control_switch(simulation *run, instrumentation wanted);

#endif
