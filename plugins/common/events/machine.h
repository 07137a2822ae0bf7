/*
 * What sysfs and /proc/cpuinfo say about this machine's PMUs and cores. If PROFKIT_MACHINE names a
 * folder, its sys/ and proc/ are read in their place, so that tables can be tested anywhere.
 */
#ifndef PROFKIT_EVENTS_MACHINE_H
#define PROFKIT_EVENTS_MACHINE_H

#include "events/events.h"

#include <glob.h>

#define PK_MACHINE_VARIABLE "PROFKIT_MACHINE"

typedef struct pk_sysfs_pmu {
    const char *name;
    const char *folder;
    uint32_t type;
    bool core;
    bool system_only; /* it has a cpumask */
    pk_ids cpus;
} pk_sysfs_pmu;

/* In the terms of pk_pmu_cpus. */
typedef struct pk_cpu_identity {
    const char *vendor;
    uint32_t family;
    uint32_t model;
} pk_cpu_identity;

/* One type of core. */
typedef struct pk_core {
    const pk_sysfs_pmu *pmu; /* NULL if the kernel has no driver for it */
    /* These are set by pk_tables_load(). */
    pk_cpu_identity identity;
    const pk_pmu_table *table; /* or NULL */
    const char *plugin;
} pk_core;

typedef struct pk_machine {
    const char *root;             /* "" for the machine that we run on */
    PK_VECTOR(pk_sysfs_pmu) pmus; /* by name */
    PK_VECTOR(pk_core) cores;     /* at least one */
    bool tables_loaded;
    bool inside_role; /* its event may have its name, as in cpu/cycles/, but is never a role */
    struct pk_libpfm *libpfm; /* NULL until a name needs it */
} pk_machine;

/* What to put before /sys and /proc. */
const char *pk_machine_root(void);

/* Like pk_read_text(), but without what an editor leaves around the text of a file that was typed.
 */
char *pk_machine_read(const char *folder, const char *file);

/* Looks at sysfs on the first call. */
pk_machine *pk_machine_of(pk_events *events);
void pk_machine_destroy(pk_machine *machine);

/* Whether the kernel has a driver for the cores' counters. Many virtual machines have none. */
bool pk_events_have_core_pmu(pk_events *events);

pk_cpu_identity pk_core_identify(pk_events *events, const pk_core *core);

/* An encoding with only its type and CPUs filled in. */
pk_encoding pk_encoding_for_pmu(const pk_machine *machine, const pk_sysfs_pmu *pmu);
pk_encoding pk_encoding_for_core(const pk_machine *machine, const pk_core *core);
pk_encoding pk_encoding_for_type(uint32_t type, const char *pmu, uint64_t config);

/* The file `name` + `suffix` in a PMU's events folder, in whichever case; or NULL. Free it. */
char *pk_sysfs_event_file(const pk_sysfs_pmu *pmu, const char *name, const char *suffix);

/* The paths in `folder` that match a shell pattern, sorted. Release them with globfree(). */
glob_t pk_glob(const char *folder, const char *pattern);

/* Formats a text that lives as long as `events`. */
PK_PRINTF(2, 3) const char *pk_events_text(pk_events *events, const char *format, ...);

#endif
