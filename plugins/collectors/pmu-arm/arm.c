/*
 * Event tables for Arm's PMUv3. The codes are architected, and a core implements any subset of
 * them. One that it lacks opens and counts nothing, so each event depends on sysfs listing it.
 */
#include <profkit/plugin.h>
#include <profkit/pmu.h>

#define COMMON(event, code, text)                                                             \
    {                                                                                         \
        .name = (event), .config = (code), .description = (text), .flags = PK_PMU_IF_IN_SYSFS \
    }
#define EVENT(event, code, text)                                 \
    {                                                            \
        .name = (event), .config = (code), .description = (text) \
    }
#define PART(implementer, part)                                              \
    {                                                                        \
        .vendor = (implementer), .first_model = (part), .last_model = (part) \
    }
#define ARM "0x41"
#define HISILICON "0x48"

/* ---- Any PMUv3 ---- */

static const pk_pmu_event common_events[] = {
    COMMON("l1i_cache_refill", 0x01, "Level 1 instruction cache refills"),
    COMMON("l1i_tlb_refill", 0x02, "Level 1 instruction TLB refills"),
    COMMON("l1d_cache_refill", 0x03, "Level 1 data cache refills"),
    COMMON("l1d_cache", 0x04, "Level 1 data cache accesses"),
    COMMON("l1d_tlb_refill", 0x05, "Level 1 data TLB refills"),
    COMMON("inst_retired", 0x08, "Instructions retired"),
    COMMON("br_mis_pred", 0x10, "Mispredicted branches, speculative ones too"),
    COMMON("br_pred", 0x12, "Predictable branches, speculative ones too"),
    COMMON("mem_access", 0x13, "Data memory accesses"),
    COMMON("l1i_cache", 0x14, "Level 1 instruction cache accesses"),
    COMMON("l2d_cache", 0x16, "Level 2 data or unified cache accesses"),
    COMMON("l2d_cache_refill", 0x17, "Level 2 data or unified cache refills"),
    COMMON("br_retired", 0x21, "Branches retired"),
    COMMON("br_mis_pred_retired", 0x22, "Mispredicted branches retired"),
    COMMON("stall_frontend", 0x23, "Cycles with nothing to issue"),
    COMMON("stall_backend", 0x24, "Cycles in which nothing could be issued"),
    COMMON("l1d_tlb", 0x25, "Level 1 data TLB accesses"),
    COMMON("l1i_tlb", 0x26, "Level 1 instruction TLB accesses"),
    COMMON("l2i_cache", 0x27, "Level 2 instruction cache accesses"),
    COMMON("l2i_cache_refill", 0x28, "Level 2 instruction cache refills"),
};

#define UNIFIED "where the level 2 cache is unified, instruction fetches are counted too"

static const pk_pmu_role common_roles[] = {
    {.role = "l1i-access", .event = "l1i_cache"},
    {.role = "l1i-refill", .event = "l1i_cache_refill"},
    {.role = "l1d-access", .event = "l1d_cache"},
    {.role = "l1d-refill", .event = "l1d_cache_refill"},
    {.role = "l2i-access", .event = "l2i_cache"},
    {.role = "l2i-refill", .event = "l2i_cache_refill"},
    {.role = "l2d-access", .event = "l2d_cache", .caveat = UNIFIED},
    {.role = "l2d-refill", .event = "l2d_cache_refill", .caveat = UNIFIED},
};

static const pk_pmu_metric common_metrics[] = {
    {"retired-branch-miss-rate", "br_mis_pred_retired", "br_retired", 100, "%",
     "Retired branches that were mispredicted"},
    {"l1d-tlb-miss-rate", "l1d_tlb_refill", "l1d_tlb", 100, "%",
     "Accesses that missed the level 1 data TLB"},
    {"l1i-tlb-miss-rate", "l1i_tlb_refill", "l1i_tlb", 100, "%",
     "Fetches that missed the level 1 instruction TLB"},
};

/* Implementers whose Linux machines have a PMUv3. Apple's cores have a PMU of their own. */
#define EVERY_PART_OF(implementer)                   \
    {                                                \
        .vendor = (implementer), .last_model = 0xfff \
    }
static const pk_pmu_cpus pmuv3_cpus[] = {
    EVERY_PART_OF(ARM),
    EVERY_PART_OF(HISILICON),
    EVERY_PART_OF("0x43") /* Cavium */,
    EVERY_PART_OF("0x46") /* Fujitsu */,
    EVERY_PART_OF("0x4e") /* NVIDIA */,
    EVERY_PART_OF("0x51") /* Qualcomm */,
    EVERY_PART_OF("0x6d") /* Microsoft */,
    EVERY_PART_OF("0xc0") /* Ampere */,
};

static const pk_pmu_table pmuv3 = {
    .size = sizeof(pk_pmu_table),
    .name = "pmuv3",
    .cpus = PK_ARRAY(pmuv3_cpus),
    .events = PK_ARRAY(common_events),
    .roles = PK_ARRAY(common_roles),
    .metrics = PK_ARRAY(common_metrics),
};

/* ---- Neoverse ---- */

static const pk_pmu_cpus neoverse_cpus[] = {
    PART(ARM, 0xd0c), /* N1 */
    PART(ARM, 0xd40), /* V1 */
    PART(ARM, 0xd49), /* N2 */
    PART(ARM, 0xd4f), /* V2 */
    PART(ARM, 0xd84), /* V3 */
};

static const pk_pmu_event neoverse_events[] = {
    EVENT("l2d_cache_rd", 0x50, "Level 2 cache accesses that read"),
    EVENT("l2d_cache_refill_rd", 0x52, "Level 2 cache refills for reads"),
    COMMON("l1i_cache_lmiss", 0x4006, "Level 1 instruction cache misses with a long latency"),
};

#define NO_L2I "Neoverse counts level 2 instruction fetches only together with data, in l2d"

static const pk_pmu_role neoverse_roles[] = {
    {.role = "l1i-access",
     .event = "l1i_cache",
     .caveat = "where there is a macro-op cache, its lookups are counted too"},
    {.role = "l2i-access", .caveat = NO_L2I},
    {.role = "l2i-refill", .caveat = NO_L2I},
    {.role = "l2d-access",
     .event = "l2d_cache",
     .caveat = "instruction fetches and level 1 write-backs are counted too"},
    {.role = "l2d-refill",
     .event = "l2d_cache_refill",
     .caveat = "instruction fetches are counted too"},
};

static const pk_pmu_table neoverse = {
    .size = sizeof(pk_pmu_table),
    .name = "neoverse",
    .cpus = PK_ARRAY(neoverse_cpus),
    .events = PK_ARRAY(neoverse_events),
    .roles = PK_ARRAY(neoverse_roles),
    .base = &pmuv3,
};

/* N1 and V1, for which the number of counters is fixed. */
static const pk_pmu_table neoverse_1 = {
    .size = sizeof(pk_pmu_table),
    .counters = 6,
    .name = "neoverse-1",
    .cpus = {neoverse_cpus, 2, sizeof *neoverse_cpus},
    .base = &neoverse,
};

/* ---- Kunpeng 920 ---- */

static const pk_pmu_cpus kunpeng_cpus[] = {PART(HISILICON, 0xd01)};

/* It counts the two sides of its level 2 cache apart. */
static const pk_pmu_role kunpeng_roles[] = {
    {.role = "l2d-access", .event = "l2d_cache"},
    {.role = "l2d-refill", .event = "l2d_cache_refill"},
};

static const pk_pmu_table kunpeng = {
    .size = sizeof(pk_pmu_table),
    .name = "kunpeng920",
    .cpus = PK_ARRAY(kunpeng_cpus),
    .roles = PK_ARRAY(kunpeng_roles),
    .base = &pmuv3,
};

static const pk_pmu_table *const tables[] = {&neoverse_1, &neoverse, &kunpeng, &pmuv3};

static const pk_pmu pmu = {.size = sizeof pmu, .tables = PK_ARRAY(tables)};
static const pk_extension extensions[] = {{PK_PMU, &pmu}};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_COLLECTOR,
    .priority = 100,
    .name = "pmu-arm",
    .summary = "Event tables for Arm Neoverse, Kunpeng 920 and other PMUv3 cores",
    .extensions = PK_ARRAY(extensions),
};
