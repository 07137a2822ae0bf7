/*
 * ---- Extension: a CPU vendor's event tables ----
 *
 * A collector plugin that offers PK_PMU says which CPUs it serves, and what their events are. It
 * is constant data, and needs no pk_collector. `list`, `stat`, `record` and `cachemiss` look for
 * tables when a user names anything but a generic event. They take the first table that serves a
 * core from pk_host.offers, so a vendor's wins over a bundled one, unless the user names another.
 *
 * A hybrid CPU has one table for each type of core.
 */
#ifndef PROFKIT_PMU_H
#define PROFKIT_PMU_H

#include "abi.h"

#define PK_PMU "profkit.pmu/1"

/*
 * A range of CPUs, in the terms of /proc/cpuinfo.
 *
 *             vendor                       family        model
 *     x86     vendor_id, "GenuineIntel"    cpu family    model
 *     Arm     CPU implementer, "0x41"      0             CPU part
 */
typedef struct pk_pmu_cpus {
    const char *vendor; /* NULL for every CPU, whatever its family and model */
    const char *pmu;    /* only the cores behind this sysfs PMU, such as "cpu_atom"; or NULL */
    uint32_t family;
    uint32_t first_model;
    uint32_t last_model;
    uint32_t reserved;
} pk_pmu_cpus;

enum pk_pmu_event_flags {
    PK_PMU_PRECISE = 1 << 0, /* it can be sampled without skid, and is wherever that works */
    PK_PMU_ALONE = 1 << 1,   /* no group can hold two events with this flag */
    /* The CPU has it only if sysfs lists an event of this name for the core's PMU. */
    PK_PMU_IF_IN_SYSFS = 1 << 2
};

/* An event of the core's PMU. */
typedef struct pk_pmu_event {
    const char *name;        /* matched in any case; no comma, colon, slash or brace */
    uint64_t config;         /* as in perf_event_attr */
    const char *description; /* one line with no full stop; or NULL */
    uint32_t flags;          /* enum pk_pmu_event_flags */
    uint32_t counters;       /* bit N: general counter N can count it; 0 if all can */
    uint64_t config1;
    uint64_t config2;
} pk_pmu_event;

/*
 * Gives a portable name to an event. The cache roles are l1i-access, l1i-refill, l1d-access,
 * l1d-refill, and the same four for l2. A role that has no row, or no `event`, is unavailable.
 *
 * The roles cycles and instructions are the kernel's generic events unless they have a row, which
 * only `cachemiss` heeds.
 */
typedef struct pk_pmu_role {
    const char *role;
    /* One of this table's events, or else a generic, raw or sysfs event as a user writes it. */
    const char *event;
    /* With an event: why it is only approximate, or NULL if it is exact. Without: why not. */
    const char *caveat;
    /* An event that places samples better, because it is precise; or NULL. */
    const char *sampled_event;
} pk_pmu_role;

/* `scale` * numerator / denominator, shown whenever both events are measured. */
typedef struct pk_pmu_metric {
    const char *name;
    const char *numerator;   /* the name of an event or a role */
    const char *denominator; /* likewise; NULL for the elapsed time in nanoseconds */
    double scale;
    const char *unit;        /* "%", "per 1000 instructions"; or NULL */
    const char *description; /* or NULL */
} pk_pmu_metric;

typedef struct pk_pmu_table {
    uint32_t size;
    /* General counters of a hardware thread, or 0 if unknown. A larger group is refused. */
    uint32_t counters;
    const char *name; /* lower case, digits, hyphens: what `--pmu` takes */
    pk_array cpus;    /* pk_pmu_cpus: those that it serves. If empty, it is used only by name */
    pk_array events;  /* pk_pmu_event */
    pk_array roles;   /* pk_pmu_role */
    pk_array metrics; /* pk_pmu_metric */
    /* More events and roles, which several models share. Rows of this table hide them. Or NULL. */
    const struct pk_pmu_table *base;
} pk_pmu_table;

typedef struct pk_pmu {
    uint32_t size;
    uint32_t reserved;
    pk_array tables; /* const pk_pmu_table *: the first that serves a core is taken */
} pk_pmu;

#endif
