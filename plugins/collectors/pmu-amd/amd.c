/*
 * Event tables for AMD Zen 1 to 5, under the names that perf has for them. The kernel's generic
 * L1-icache events are no use for the roles: on these cores they count something else.
 */
#include <profkit/plugin.h>
#include <profkit/pmu.h>

/* Bits 11:8 of an event's number lie at 35:32. */
#define EVENT(event, number, mask, text)                                          \
    {                                                                             \
        .name = (event), .description = (text),                                   \
        .config = ((number)&0xff) | (mask) << 8 | (uint64_t)((number) >> 8) << 32 \
    }
#define MODELS(cpu_family, first, last)                                           \
    {                                                                             \
        .vendor = "AuthenticAMD", .family = (cpu_family), .first_model = (first), \
        .last_model = (last)                                                      \
    }
#define DEMAND_FILLS(mask) \
    EVENT("ls_dmnd_fills_from_sys.all", 0x43, mask, "Level 1 data cache fills on demand")
#define ALL_FILLS(mask) \
    EVENT("ls_any_fills_from_sys.all", 0x44, mask, "Level 1 data cache fills, prefetches too")

enum {
    COUNTERS = 6
};

/* ---- All generations ---- */

static const pk_pmu_event zen_events[] = {
    EVENT("ls_not_halted_cyc", 0x76, 0, "Core cycles"),
    EVENT("ex_ret_instr", 0xc0, 0, "Instructions retired"),
    EVENT("ex_ret_ops", 0xc1, 0, "Macro-ops retired"),
    EVENT("ex_ret_brn", 0xc2, 0, "Branches retired"),
    EVENT("ex_ret_brn_misp", 0xc3, 0, "Mispredicted branches retired"),
    EVENT("ls_dispatch.all", 0x29, 0x07, "Loads and stores dispatched"),
    EVENT("ic_cache_fill_l2", 0x82, 0, "Instruction cache lines filled from the level 2 cache"),
    EVENT("ic_cache_fill_sys", 0x83, 0, "Instruction cache lines filled from beyond it"),
    EVENT("l2_request_g1.cacheable_ic_read", 0x60, 0x10,
          "Lines that the instruction cache asked for"),
    EVENT("l2_cache_req_stat.ic_access_in_l2", 0x64, 0x07, "Level 2 instruction requests"),
    EVENT("l2_cache_req_stat.ic_fill_miss", 0x64, 0x01, "Level 2 instruction requests that missed"),
    EVENT("l2_cache_req_stat.dc_access_in_l2", 0x64, 0xf8, "Level 2 data requests"),
    EVENT("l2_cache_req_stat.ls_rd_blk_c", 0x64, 0x08, "Level 2 data requests that missed"),
};

static const pk_pmu_role zen_roles[] = {
    {.role = "l1i-access", .caveat = "Zen 1 and 2 have no event for instruction cache accesses"},
    {.role = "l1i-refill", .event = "l2_request_g1.cacheable_ic_read"},
    {.role = "l1d-access",
     .event = "ls_dispatch.all",
     .caveat = "it counts loads and stores as they are dispatched, speculative ones too"},
    {.role = "l1d-refill", .event = "ls_dmnd_fills_from_sys.all"},
    {.role = "l2i-access", .event = "l2_cache_req_stat.ic_access_in_l2"},
    {.role = "l2i-refill", .event = "l2_cache_req_stat.ic_fill_miss"},
    {.role = "l2d-access", .event = "l2_cache_req_stat.dc_access_in_l2"},
    {.role = "l2d-refill", .event = "l2_cache_req_stat.ls_rd_blk_c"},
};

static const pk_pmu_metric zen_metrics[] = {
    {"ops-per-instruction", "ex_ret_ops", "ex_ret_instr", 1, NULL,
     "Macro-ops for each retired instruction"},
    {"retired-branch-miss-rate", "ex_ret_brn_misp", "ex_ret_brn", 100, "%",
     "Retired branches that were mispredicted"},
};

static const pk_pmu_table zen = {
    .size = sizeof(pk_pmu_table),
    .events = PK_ARRAY(zen_events),
    .roles = PK_ARRAY(zen_roles),
    .metrics = PK_ARRAY(zen_metrics),
};

/* ---- From Zen 3 on ---- */

static const pk_pmu_event later_events[] = {
    EVENT("ic_tag_hit_miss.all_instruction_cache_accesses", 0x18e, 0x1f,
          "Instruction cache tag lookups"),
    EVENT("ic_tag_hit_miss.instruction_cache_miss", 0x18e, 0x18,
          "Instruction cache tag lookups that missed"),
};

#define TAGS "it counts tag lookups, and none for code that runs from the op cache"

static const pk_pmu_role later_roles[] = {
    {.role = "l1i-access",
     .event = "ic_tag_hit_miss.all_instruction_cache_accesses",
     .caveat = TAGS},
    {.role = "l1i-refill", .event = "ic_tag_hit_miss.instruction_cache_miss", .caveat = TAGS},
};

static const pk_pmu_table later_zen = {
    .size = sizeof(pk_pmu_table),
    .events = PK_ARRAY(later_events),
    .roles = PK_ARRAY(later_roles),
    .base = &zen,
};

/* ---- Each generation, with its own set of places that a fill can come from ---- */

#define GENERATION(generation, shared)                                                \
    {                                                                                 \
        .size = sizeof(pk_pmu_table), .counters = COUNTERS, .name = #generation,      \
        .cpus = PK_ARRAY(generation##_cpus), .events = PK_ARRAY(generation##_events), \
        .base = &(shared)                                                             \
    }

static const pk_pmu_cpus zen1_cpus[] = {MODELS(23, 0x00, 0x2f)};
static const pk_pmu_event zen1_events[] = {
    EVENT("l2_cache_accesses_from_dc_misses", 0x60, 0xc8, "Lines that the data cache asked for"),
};
static const pk_pmu_role zen1_roles[] = {
    {.role = "l1d-refill",
     .event = "l2_cache_accesses_from_dc_misses",
     .caveat = "it is counted as level 2 data requests, prefetches too"},
};
static const pk_pmu_table zen1_base = {
    .size = sizeof(pk_pmu_table),
    .roles = PK_ARRAY(zen1_roles),
    .base = &zen,
};
static const pk_pmu_table zen1 = GENERATION(zen1, zen1_base);

static const pk_pmu_cpus zen2_cpus[] = {MODELS(23, 0x30, 0xff)};
static const pk_pmu_event zen2_events[] = {DEMAND_FILLS(0x5b)};
static const pk_pmu_table zen2 = GENERATION(zen2, zen);

static const pk_pmu_cpus zen3_cpus[] = {MODELS(25, 0x00, 0x0f), MODELS(25, 0x20, 0x2f),
                                        MODELS(25, 0x40, 0x5f)};
static const pk_pmu_event zen3_events[] = {DEMAND_FILLS(0x5f), ALL_FILLS(0x5f)};
static const pk_pmu_table zen3 = GENERATION(zen3, later_zen);

static const pk_pmu_cpus zen4_cpus[] = {MODELS(25, 0x10, 0x1f), MODELS(25, 0x30, 0x3f),
                                        MODELS(25, 0x60, 0xff)};
static const pk_pmu_event zen4_events[] = {DEMAND_FILLS(0xdf), ALL_FILLS(0xdf)};
static const pk_pmu_table zen4 = GENERATION(zen4, later_zen);

static const pk_pmu_cpus zen5_cpus[] = {MODELS(26, 0x00, 0x2f), MODELS(26, 0x40, 0x4f),
                                        MODELS(26, 0x60, 0x7f)};
static const pk_pmu_event zen5_events[] = {DEMAND_FILLS(0xff), ALL_FILLS(0xff)};
static const pk_pmu_table zen5 = GENERATION(zen5, later_zen);

static const pk_pmu_table *const tables[] = {&zen1, &zen2, &zen3, &zen4, &zen5};

static const pk_pmu pmu = {.size = sizeof pmu, .tables = PK_ARRAY(tables)};
static const pk_extension extensions[] = {{PK_PMU, &pmu}};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_COLLECTOR,
    .priority = 100,
    .name = "pmu-amd",
    .summary = "Event tables for AMD Zen 1 to Zen 5",
    .extensions = PK_ARRAY(extensions),
};
