/* Sets uprobes. The kernel removes each when its descriptor is closed, also if profkit dies. */
#ifndef PLUGINS_COLLECTORS_TRACER_CALLS_PROBES_H
#define PLUGINS_COLLECTORS_TRACER_CALLS_PROBES_H

#include "choice.h"
#include "ebpf/object.h"

typedef PK_VECTOR(struct bpf_link *) links;

#define ALL_PROCESSES (-1)

pk_error *probes_set(links *set, const struct bpf_program *program, const choice *chosen,
                     int32_t pid);

/* The nanoseconds that two probes add to a call on this machine; 0 if that cannot be measured. */
uint64_t probes_measure(links *set, const struct bpf_program *program, const pk_host *host);

void links_clear(links *set);

#endif
