/* A table that fills the roles with software events, so that `cachemiss` runs without counters. */
#include <profkit/plugin.h>
#include <profkit/pmu.h>

static const pk_pmu_cpus every_cpu[] = {{.vendor = NULL}};

static const pk_pmu_role roles[] = {
    {.role = "cycles", .event = "cpu-clock", .caveat = "it is time"},
    {.role = "instructions", .event = "task-clock", .caveat = "it is time"},
    {.role = "l1i-refill", .event = "minor-faults"},
    {.role = "l1d-access", .event = "page-faults"},
    {.role = "l1d-refill", .event = "minor-faults"},
    {.role = "l2d-access", .event = "page-faults"},
    {.role = "l2d-refill", .caveat = "software has no second level"},
};

static const pk_pmu_metric metrics[] = {
    {.name = "minor-share", .numerator = "l1d-refill", .denominator = "page-faults", .scale = 100},
};

static const pk_pmu_table software = {
    .size = sizeof(pk_pmu_table),
    .name = "software",
    .cpus = PK_ARRAY(every_cpu),
    .roles = PK_ARRAY(roles),
    .metrics = PK_ARRAY(metrics),
};

static const pk_pmu_table *const tables[] = {&software};
static const pk_pmu pmu = {.size = sizeof(pk_pmu), .tables = PK_ARRAY(tables)};
static const pk_extension extensions[] = {{PK_PMU, &pmu}};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_COLLECTOR,
    .name = "pmu-software",
    .summary = "Cache roles from software events, for tests",
    .extensions = PK_ARRAY(extensions),
};
