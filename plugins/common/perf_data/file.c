#include "perf_data/file.h"

#include "base/memory.h"

/* The name of `number` in a list whose first name has the number `first`; or NULL. */
#define NAME_IN(names, first, number)                                                             \
    ((number) >= (first) && (number) - (first) < PK_COUNT_OF(names) ? (names)[(number) - (first)] \
                                                                    : NULL)

const char *pk_perf_record_name(uint32_t type)
{
    static const char *const kernel[] = {
        "MMAP",
        "LOST",
        "COMM",
        "EXIT",
        "THROTTLE",
        "UNTHROTTLE",
        "FORK",
        "READ",
        "SAMPLE",
        "MMAP2",
        "AUX",
        "ITRACE_START",
        "LOST_SAMPLES",
        "SWITCH",
        "SWITCH_CPU_WIDE",
        "NAMESPACES",
        "KSYMBOL",
        "BPF_EVENT",
        "CGROUP",
        "TEXT_POKE",
        "AUX_OUTPUT_HW_ID",
        "CALLCHAIN_DEFERRED",
    };
    static const char *const perf[] = {
        "ATTR",         "EVENT_TYPE",    "TRACING_DATA", "BUILD_ID",       "FINISHED_ROUND",
        "ID_INDEX",     "AUXTRACE_INFO", "AUXTRACE",     "AUXTRACE_ERROR", "THREAD_MAP",
        "CPU_MAP",      "STAT_CONFIG",   "STAT",         "STAT_ROUND",     "EVENT_UPDATE",
        "TIME_CONV",    "FEATURE",       "COMPRESSED",   "FINISHED_INIT",  "COMPRESSED2",
        "BPF_METADATA",
    };
    static const char *const simpleperf[] = {
        "KERNEL_SYMBOL", "DSO",       "SYMBOL",           "SPLIT",        "SPLIT_END",
        "EVENT_ID",      "CALLCHAIN", "UNWINDING_RESULT", "TRACING_DATA", "DEBUG",
    };
    if (type >= PK_SIMPLEPERF_RECORD_FIRST)
        return NAME_IN(simpleperf, PK_SIMPLEPERF_RECORD_FIRST, type);
    if (type >= PK_PERF_RECORD_ATTR)
        return NAME_IN(perf, PK_PERF_RECORD_ATTR, type);
    return NAME_IN(kernel, PERF_RECORD_MMAP, type);
}

const char *pk_perf_feature_name(uint64_t feature)
{
    static const char *const perf[] = {
        "TRACING_DATA", "BUILD_ID",     "HOSTNAME",     "OSRELEASE",     "VERSION",
        "ARCH",         "NRCPUS",       "CPUDESC",      "CPUID",         "TOTAL_MEM",
        "CMDLINE",      "EVENT_DESC",   "CPU_TOPOLOGY", "NUMA_TOPOLOGY", "BRANCH_STACK",
        "PMU_MAPPINGS", "GROUP_DESC",   "AUXTRACE",     "STAT",          "CACHE",
        "SAMPLE_TIME",  "MEM_TOPOLOGY", "CLOCKID",      "DIR_FORMAT",    "BPF_PROG_INFO",
        "BPF_BTF",      "COMPRESSED",   "CPU_PMU_CAPS", "CLOCK_DATA",    "HYBRID_TOPOLOGY",
        "PMU_CAPS",
    };
    static const char *const simpleperf[] = {
        "FILE",  "META_INFO",       "DEBUG_UNWIND", "DEBUG_UNWIND_FILE",
        "FILE2", "ETM_BRANCH_LIST", "INIT_MAP",
    };
    static const char *const hiperf[] = {
        "FILES_SYMBOL", "WORKLOAD_CMD",         "RECORD_TIME", "CPU_OFF",
        "HM_DEVHOST",   "FILES_UNISTACK_TABLE", "ADD_COUNTER",
    };
    if (feature >= PK_HIPERF_FEATURE_FILES_SYMBOL)
        return NAME_IN(hiperf, PK_HIPERF_FEATURE_FILES_SYMBOL, feature);
    if (feature >= PK_SIMPLEPERF_FEATURE_FILE)
        return NAME_IN(simpleperf, PK_SIMPLEPERF_FEATURE_FILE, feature);
    return NAME_IN(perf, PK_PERF_FEATURE_TRACING_DATA, feature);
}
