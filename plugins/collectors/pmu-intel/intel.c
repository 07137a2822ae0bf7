/* Event tables for Intel's cores from Skylake to Lunar Lake, under Intel's names. */
#include <profkit/plugin.h>
#include <profkit/pmu.h>

/* The cache events of the big cores can use only counters 0 to 3, even where there are eight. */
#define FIRST_FOUR 0x0f
#define EVENT(event, code, text, ...)                                         \
    {                                                                         \
        .name = (event), .config = (code), .description = (text), __VA_ARGS__ \
    }
#define CACHE(event, code, text) EVENT(event, code, text, .counters = FIRST_FOUR)
#define PRECISE_CACHE(event, code, text) \
    EVENT(event, code, text, .counters = FIRST_FOUR, .flags = PK_PMU_PRECISE)
/* These share the one register that selects among them. */
#define FRONTEND(event, code, selector, text) \
    EVENT(event, code, text, .config1 = (selector), .flags = PK_PMU_PRECISE | PK_PMU_ALONE)
#define FRONTEND_MISSES(code)                                    \
    FRONTEND("frontend_retired.l1i_miss", code, 0x12,            \
             "Retired instructions whose fetch missed level 1"), \
        FRONTEND("frontend_retired.l2_miss", code, 0x13,         \
                 "Retired instructions whose fetch missed level 2")
#define CORES(model, sysfs_pmu)                                                            \
    {                                                                                      \
        .vendor = "GenuineIntel", .pmu = (sysfs_pmu), .family = 6, .first_model = (model), \
        .last_model = (model)                                                              \
    }
#define MODEL(model) CORES(model, NULL)

/* ---- Every big core ---- */

#define L2_REQUESTS(mask)                                                                       \
    EVENT("l2_rqsts.all_code_rd", 0xe424, "Level 2 instruction requests", .counters = (mask)),  \
        EVENT("l2_rqsts.code_rd_miss", 0x2424, "Level 2 instruction requests that missed",      \
              .counters = (mask)),                                                              \
        EVENT("l2_rqsts.all_demand_data_rd", 0xe124, "Level 2 requests for loads",              \
              .counters = (mask)),                                                              \
        EVENT("l2_rqsts.demand_data_rd_miss", 0x2124, "Level 2 requests for loads that missed", \
              .counters = (mask))

static const pk_pmu_event big_events[] = {
    PRECISE_CACHE("mem_inst_retired.all_loads", 0x81d0, "Loads retired"),
    PRECISE_CACHE("mem_load_retired.l1_miss", 0x08d1, "Retired loads that missed level 1"),
    PRECISE_CACHE("mem_load_retired.l2_miss", 0x10d1, "Retired loads that missed level 2"),
};

#define LOADS_ONLY "it counts loads, and no stores"

static const pk_pmu_role big_roles[] = {
    {"l1d-access", "mem_inst_retired.all_loads", LOADS_ONLY, NULL},
    {"l1d-refill", "mem_load_retired.l1_miss", LOADS_ONLY, NULL},
    {"l2i-access", "l2_rqsts.all_code_rd", NULL, NULL},
    {"l2i-refill", "l2_rqsts.code_rd_miss", NULL, "frontend_retired.l2_miss"},
    {"l2d-access", "l2_rqsts.all_demand_data_rd", LOADS_ONLY, "mem_load_retired.l1_miss"},
    {"l2d-refill", "l2_rqsts.demand_data_rd_miss", LOADS_ONLY, "mem_load_retired.l2_miss"},
};

static const pk_pmu_table every_big_core = {
    .size = sizeof(pk_pmu_table),
    .events = PK_ARRAY(big_events),
    .roles = PK_ARRAY(big_roles),
};

/* ---- The big cores before Lion Cove ---- */

static const pk_pmu_event earlier_events[] = {
    CACHE("l1d.replacement", 0x0151, "Lines brought into the level 1 data cache, for any reason"),
    L2_REQUESTS(FIRST_FOUR),
    CACHE("l2_rqsts.all_rfo", 0xe224, "Level 2 requests for stores"),
    CACHE("l2_rqsts.rfo_miss", 0x2224, "Level 2 requests for stores that missed"),
    PRECISE_CACHE("mem_inst_retired.any", 0x83d0, "Loads and stores retired"),
    FRONTEND_MISSES(0x01c6),
};

static const pk_pmu_metric earlier_metrics[] = {
    {"l2-store-miss-rate", "l2_rqsts.rfo_miss", "l2_rqsts.all_rfo", 100, "%",
     "Level 2 requests for stores that missed"},
    {"l1d-fill-bandwidth", "l1d.replacement", NULL, 64, "GB/s",
     "Bytes brought into the level 1 data cache"},
};

static const pk_pmu_table earlier_big_core = {
    .size = sizeof(pk_pmu_table),
    .events = PK_ARRAY(earlier_events),
    .metrics = PK_ARRAY(earlier_metrics),
    .base = &every_big_core,
};

/* ---- Skylake, and Ice Lake with Tiger and Rocket Lake ---- */

static const pk_pmu_event lake_events[] = {
    CACHE("icache_64b.iftag_all", 0x0383, "Instruction cache tag lookups: hits and misses"),
    CACHE("icache_64b.iftag_miss", 0x0283, "Instruction cache tag lookups that missed"),
};

static const pk_pmu_role lake_roles[] = {
    {"l1i-access", "icache_64b.iftag_all", "it counts tag lookups, each for a whole line", NULL},
    {"l1i-refill", "icache_64b.iftag_miss", NULL, "frontend_retired.l1i_miss"},
};

static const pk_pmu_cpus skylake_cpus[] = {MODEL(0x4e), MODEL(0x55), MODEL(0x5e), MODEL(0x8e),
                                           MODEL(0x9e), MODEL(0xa5), MODEL(0xa6)};

static const pk_pmu_table skylake = {
    .size = sizeof(pk_pmu_table),
    .name = "skylake",
    .cpus = PK_ARRAY(skylake_cpus),
    .events = PK_ARRAY(lake_events),
    .roles = PK_ARRAY(lake_roles),
    .base = &earlier_big_core,
};

static const pk_pmu_cpus icelake_cpus[] = {MODEL(0x6a), MODEL(0x6c), MODEL(0x7d), MODEL(0x7e),
                                           MODEL(0x8c), MODEL(0x8d), MODEL(0xa7)};

static const pk_pmu_table icelake = {
    .size = sizeof(pk_pmu_table),
    .counters = 8,
    .name = "icelake",
    .cpus = PK_ARRAY(icelake_cpus),
    .base = &skylake,
};

/* ---- Golden Cove: Sapphire and Emerald Rapids, the big cores of Alder and Raptor Lake ---- */

static const pk_pmu_cpus goldencove_cpus[] = {
    MODEL(0x8f), MODEL(0x97), MODEL(0x9a), MODEL(0xb7), MODEL(0xba), MODEL(0xbf), MODEL(0xcf),
};

static const pk_pmu_role goldencove_roles[] = {
    {"l1i-access", NULL, "this core has no event for instruction cache accesses", NULL},
    {"l1i-refill", "l2_rqsts.all_code_rd",
     "it is counted as level 2 instruction requests, prefetches too", "frontend_retired.l1i_miss"},
};

static const pk_pmu_table goldencove = {
    .size = sizeof(pk_pmu_table),
    .counters = 8,
    .name = "goldencove",
    .cpus = PK_ARRAY(goldencove_cpus),
    .roles = PK_ARRAY(goldencove_roles),
    .base = &earlier_big_core,
};

/* ---- Redwood Cove: Granite Rapids, and the big cores of Meteor Lake and Arrow Lake U ---- */

static const pk_pmu_cpus redwoodcove_cpus[] = {MODEL(0xaa), MODEL(0xac), MODEL(0xad), MODEL(0xae),
                                               MODEL(0xb5)};

static const pk_pmu_event redwoodcove_events[] = {FRONTEND_MISSES(0x03c6)};

static const pk_pmu_table redwoodcove = {
    .size = sizeof(pk_pmu_table),
    .counters = 8,
    .name = "redwoodcove",
    .cpus = PK_ARRAY(redwoodcove_cpus),
    .events = PK_ARRAY(redwoodcove_events),
    .base = &goldencove,
};

/* ---- Lion Cove: the big cores of Arrow and Lunar Lake ---- */

static const pk_pmu_cpus lioncove_cpus[] = {MODEL(0xbd), MODEL(0xc5), MODEL(0xc6)};

static const pk_pmu_event lioncove_events[] = {L2_REQUESTS(0), FRONTEND_MISSES(0x03c6)};

static const pk_pmu_table lioncove = {
    .size = sizeof(pk_pmu_table),
    .counters = 10,
    .name = "lioncove",
    .cpus = PK_ARRAY(lioncove_cpus),
    .events = PK_ARRAY(lioncove_events),
    .roles = PK_ARRAY(goldencove_roles),
    .base = &every_big_core,
};

/* ---- Gracemont: the small cores of Alder and Raptor Lake ---- */

static const pk_pmu_cpus gracemont_cpus[] = {
    CORES(0x97, "cpu_atom"), CORES(0x9a, "cpu_atom"), CORES(0xb7, "cpu_atom"),
    CORES(0xba, "cpu_atom"), CORES(0xbf, "cpu_atom"), MODEL(0xbe),
};

#define PRECISE(event, code, text) EVENT(event, code, text, .flags = PK_PMU_PRECISE)

#define SMALL_CORE_EVENTS(l1_miss, l2_miss)                                                     \
    EVENT("icache.accesses", 0x0380, "Instruction cache accesses"),                             \
        EVENT("icache.misses", 0x0280, "Instruction cache misses"),                             \
        PRECISE("mem_uops_retired.all_loads", 0x81d0, "Loads retired"),                         \
        PRECISE("mem_load_uops_retired.l1_miss", l1_miss, "Retired loads that missed level 1"), \
        PRECISE("mem_load_uops_retired.l2_miss", l2_miss, "Retired loads that missed level 2")

static const pk_pmu_event gracemont_events[] = {
    SMALL_CORE_EVENTS(0x08d1, 0x10d1),
    EVENT("l2_request.all", 0x0024, "Level 2 requests, for instructions and data"),
    EVENT("l2_request.miss", 0x0124, "Level 2 requests that missed"),
};

#define NO_L2I "this core counts level 2 instruction fetches only together with data"

static const pk_pmu_role gracemont_roles[] = {
    {"l1i-access", "icache.accesses", NULL, NULL},
    {"l1i-refill", "icache.misses", NULL, NULL},
    {"l1d-access", "mem_uops_retired.all_loads", LOADS_ONLY, NULL},
    {"l1d-refill", "mem_load_uops_retired.l1_miss", LOADS_ONLY, NULL},
    {"l2i-access", NULL, NO_L2I, NULL},
    {"l2i-refill", NULL, NO_L2I, NULL},
    {"l2d-access", "mem_load_uops_retired.l1_miss", LOADS_ONLY, NULL},
    {"l2d-refill", "mem_load_uops_retired.l2_miss", LOADS_ONLY, NULL},
};

static const pk_pmu_table gracemont = {
    .size = sizeof(pk_pmu_table),
    .counters = 6,
    .name = "gracemont",
    .cpus = PK_ARRAY(gracemont_cpus),
    .events = PK_ARRAY(gracemont_events),
    .roles = PK_ARRAY(gracemont_roles),
};

/* ---- Crestmont: Sierra Forest, Grand Ridge, and the small cores of Meteor Lake ---- */

static const pk_pmu_cpus crestmont_cpus[] = {
    MODEL(0xaf),
    MODEL(0xb6),
    CORES(0xaa, "cpu_atom"),
    CORES(0xac, "cpu_atom"),
    CORES(0xb5, "cpu_atom"),
    CORES(0xc5, "cpu_lowpower"),
};

static const pk_pmu_event crestmont_events[] = {SMALL_CORE_EVENTS(0x40d1, 0x80d1)};

static const pk_pmu_table crestmont = {
    .size = sizeof(pk_pmu_table),
    .counters = 8,
    .name = "crestmont",
    .cpus = PK_ARRAY(crestmont_cpus),
    .events = PK_ARRAY(crestmont_events),
    .roles = PK_ARRAY(gracemont_roles),
};

/* ---- Skymont: the small cores of Arrow and Lunar Lake ---- */

static const pk_pmu_cpus skymont_cpus[] = {CORES(0xbd, "cpu_atom"), CORES(0xc5, "cpu_atom"),
                                           CORES(0xc6, "cpu_atom")};

static const pk_pmu_table skymont = {
    .size = sizeof(pk_pmu_table),
    .counters = 8,
    .name = "skymont",
    .cpus = PK_ARRAY(skymont_cpus),
    .base = &crestmont,
};

/* The small cores go first, since the big ones take the other cores of the same models. */
static const pk_pmu_table *const tables[] = {&skylake, &icelake,    &gracemont,   &crestmont,
                                             &skymont, &goldencove, &redwoodcove, &lioncove};

static const pk_pmu pmu = {.size = sizeof pmu, .tables = PK_ARRAY(tables)};
static const pk_extension extensions[] = {{PK_PMU, &pmu}};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_COLLECTOR,
    .priority = 100,
    .name = "pmu-intel",
    .summary = "Event tables for Intel's cores from Skylake to Lunar Lake",
    .extensions = PK_ARRAY(extensions),
};
