/*
 * A CPU vendor's event table, for the made-up Acme 9 core. It is all constant data. Once it is
 * installed, `list`, `stat`, `record` and `cachemiss` use it on that core, in place of any table
 * that came with profkit. To try it on another machine:
 *
 *     cmake -B build && cmake --build build
 *     PROFKIT_PLUGIN_PATH=build profkit list raw acme --pmu acme9
 */
#include <profkit/plugin.h>
#include <profkit/pmu.h>

/* As in /proc/cpuinfo: on Arm, "CPU implementer" and a range of "CPU part". */
static const pk_pmu_cpus cpus[] = {
    {.vendor = "0xac", .first_model = 0x900, .last_model = 0x90f},
};

/* The level 2 cache is wired to only two of the four counters. */
#define L2_COUNTERS 0x3

static const pk_pmu_event events[] = {
    {.name = "acme.fetch", .config = 0x10, .description = "Instruction fetches"},
    {.name = "acme.fetch_miss", .config = 0x11, .description = "Fetches that missed level 1"},
    {.name = "acme.load", .config = 0x20, .description = "Loads"},
    {.name = "acme.load_miss", .config = 0x21, .description = "Loads that missed level 1"},
    {
        .name = "acme.load_miss_retired",
        .config = 0x21,
        .config1 = 1,
        .description = "Retired loads that missed level 1",
        .flags = PK_PMU_PRECISE,
    },
    {
        .name = "acme.l2_read",
        .config = 0x30,
        .description = "Level 2 data reads",
        .counters = L2_COUNTERS,
    },
    {
        .name = "acme.l2_read_miss",
        .config = 0x31,
        .description = "Level 2 data reads that missed",
        .counters = L2_COUNTERS,
    },
    {
        .name = "acme.l2_write",
        .config = 0x32,
        .description = "Level 2 data writes",
        .counters = L2_COUNTERS,
    },
    {.name = "acme.load_stall", .config = 0x40, .description = "Cycles spent waiting for a load"},
};

static const pk_pmu_role roles[] = {
    /* Exact: an event and no caveat. */
    {.role = "l1i-access", .event = "acme.fetch"},
    {.role = "l1i-refill", .event = "acme.fetch_miss"},
    /* Approximate: users see the caveat beside the figure. */
    {.role = "l1d-access", .event = "acme.load", .caveat = "it counts no stores"},
    {
        .role = "l1d-refill",
        .event = "acme.load_miss",
        .caveat = "it counts no stores",
        .sampled_event = "acme.load_miss_retired",
    },
    {.role = "l2d-access", .event = "acme.l2_read"},
    {.role = "l2d-refill", .event = "acme.l2_read_miss"},
    /* Unavailable: no event, and the reason. */
    {.role = "l2i-access", .caveat = "instructions bypass the level 2 cache"},
    {.role = "l2i-refill", .caveat = "instructions bypass the level 2 cache"},
};

static const pk_pmu_metric metrics[] = {
    {
        .name = "acme-load-bound",
        .numerator = "acme.load_stall",
        .denominator = "cycles",
        .scale = 100,
        .unit = "%",
        .description = "Cycles spent waiting for loads",
    },
};

static const pk_pmu_table acme9 = {
    .size = sizeof(pk_pmu_table),
    .counters = 4,
    .name = "acme9",
    .cpus = PK_ARRAY(cpus),
    .events = PK_ARRAY(events),
    .roles = PK_ARRAY(roles),
    .metrics = PK_ARRAY(metrics),
};

static const pk_pmu_table *const tables[] = {&acme9};
static const pk_pmu pmu = {.size = sizeof(pk_pmu), .tables = PK_ARRAY(tables)};
static const pk_extension extensions[] = {{PK_PMU, &pmu}};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_COLLECTOR,
    .name = "pmu-acme",
    .summary = "Event table for the Acme 9 core",
    .version = "1.0",
    .extensions = PK_ARRAY(extensions),
};
