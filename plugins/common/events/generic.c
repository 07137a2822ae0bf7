/* The events that the kernel names itself, under perf's spellings and hiperf's. */
#include "events/sources.h"

#include "events/kernel.h"

#include <linux/hw_breakpoint.h>

typedef struct generic_event {
    const char *names; /* the first is the usual one */
    uint64_t config;
    const char *description;
} generic_event;

static const generic_event hardware[] = {
    {"cycles|cpu-cycles", PERF_COUNT_HW_CPU_CYCLES, "Core clock cycles"},
    {"instructions", PERF_COUNT_HW_INSTRUCTIONS, "Instructions retired"},
    {"branches|branch-instructions", PERF_COUNT_HW_BRANCH_INSTRUCTIONS, "Branches retired"},
    {"branch-misses", PERF_COUNT_HW_BRANCH_MISSES, "Mispredicted branches"},
    {"cache-references", PERF_COUNT_HW_CACHE_REFERENCES, "Cache accesses; the level varies by CPU"},
    {"cache-misses", PERF_COUNT_HW_CACHE_MISSES, "Cache misses; the level varies by CPU"},
    {"bus-cycles", PERF_COUNT_HW_BUS_CYCLES, "Bus clock cycles"},
    {"ref-cycles|ref-cpu-cycles", PERF_COUNT_HW_REF_CPU_CYCLES, "Cycles at a constant frequency"},
    {"stalled-cycles-frontend|idle-cycles-frontend", PERF_COUNT_HW_STALLED_CYCLES_FRONTEND,
     "Cycles in which no instruction was ready to issue"},
    {"stalled-cycles-backend|idle-cycles-backend", PERF_COUNT_HW_STALLED_CYCLES_BACKEND,
     "Cycles in which instructions waited to execute"},
};

static const generic_event software[] = {
    {"cpu-clock", PERF_COUNT_SW_CPU_CLOCK, "Time on a CPU, by the CPU's timer"},
    {"task-clock", PERF_COUNT_SW_TASK_CLOCK, "Time on a CPU, by the task's clock"},
    {"page-faults|faults", PERF_COUNT_SW_PAGE_FAULTS, "Page faults"},
    {"minor-faults|page-faults-min", PERF_COUNT_SW_PAGE_FAULTS_MIN, "Page faults without I/O"},
    {"major-faults|page-faults-maj", PERF_COUNT_SW_PAGE_FAULTS_MAJ, "Page faults with I/O"},
    {"context-switches|cs", PERF_COUNT_SW_CONTEXT_SWITCHES, "Times that a thread left its CPU"},
    {"cpu-migrations|migrations", PERF_COUNT_SW_CPU_MIGRATIONS, "Moves to another CPU"},
    {"cgroup-switches", PERF_COUNT_SW_CGROUP_SWITCHES, "Switches to a task of another cgroup"},
    {"alignment-faults", PERF_COUNT_SW_ALIGNMENT_FAULTS, "Unaligned accesses that trapped"},
    {"emulation-faults", PERF_COUNT_SW_EMULATION_FAULTS, "Instructions that the kernel emulated"},
    {"dummy", PERF_COUNT_SW_DUMMY, "Counts nothing"},
    {"bpf-output", PERF_COUNT_SW_BPF_OUTPUT, "What BPF programs write"},
};

enum {
    LOADS = 1 << PERF_COUNT_HW_CACHE_OP_READ,
    STORES = 1 << PERF_COUNT_HW_CACHE_OP_WRITE,
    PREFETCHES = 1 << PERF_COUNT_HW_CACHE_OP_PREFETCH,
    OPERATION_SHIFT = 8,
    RESULT_SHIFT = 16
};

/* These three are in the order of the kernel's enums. */
static const struct {
    const char *names;
    const char *description;
    uint32_t operations;
} caches[] = {
    {"L1-dcache|l1-data|l1-d|l1d", "level 1 data cache", LOADS | STORES | PREFETCHES},
    {"L1-icache|l1-instruction|l1-i|l1i", "level 1 instruction cache", LOADS | PREFETCHES},
    {"LLC", "last-level cache", LOADS | STORES | PREFETCHES},
    {"dTLB|d-tlb|data-tlb", "data TLB", LOADS | STORES | PREFETCHES},
    {"iTLB|i-tlb|instruction-tlb", "instruction TLB", LOADS},
    {"branch|bpu|btb|bpc", "branch predictor", LOADS},
    {"node", "local memory", LOADS | STORES | PREFETCHES},
};
static const struct {
    const char *names;
    const char *plural;
} operations[] = {
    {"load|loads|read", "loads"},
    {"store|stores|write", "stores"},
    {"prefetch|prefetches|speculative-read|speculative-load", "prefetches"},
};
static const char *const results[] = {"refs|reference|ops|access", "misses|miss"};

/* If `*text` begins with one of the names, as a whole word, steps over it and its hyphen. */
static bool take_word(const char **text, const char *names)
{
    while (*names) {
        size_t length = strcspn(names, "|");
        if (strncasecmp(*text, names, length) == 0) {
            const char *after = *text + length;
            if (!*after || (*after == '-' && after[1])) {
                *text = *after ? after + 1 : after;
                return true;
            }
        }
        names += length + (names[length] == '|');
    }
    return false;
}

static bool is_one_of(const char *text, const char *names)
{
    while (*names) {
        size_t length = strcspn(names, "|");
        if (strlen(text) == length && strncasecmp(text, names, length) == 0)
            return true;
        names += length + (names[length] == '|');
    }
    return false;
}

static int usual_length(const char *names)
{
    return (int)strcspn(names, "|");
}

static pk_short_text cache_name(uint64_t config)
{
    pk_short_text name = {0};
    uint8_t cache = config;
    uint8_t operation = config >> OPERATION_SHIFT;
    uint64_t result = config >> RESULT_SHIFT;
    if (cache >= PK_COUNT_OF(caches) || operation >= PK_COUNT_OF(operations) ||
        result >= PK_COUNT_OF(results))
        return name;
    const char *of_cache = caches[cache].names;
    const char *doing = result ? operations[operation].names : operations[operation].plural;
    snprintf(name.text, sizeof name.text, "%.*s-%.*s%s", usual_length(of_cache), of_cache,
             usual_length(doing), doing, result ? "-misses" : "");
    return name;
}

static pk_array table_of(uint32_t type)
{
    if (type == PERF_TYPE_HARDWARE)
        return (pk_array)PK_ARRAY(hardware);
    return type == PERF_TYPE_SOFTWARE ? (pk_array)PK_ARRAY(software) : (pk_array){0};
}

pk_short_text pk_generic_event_name(uint32_t type, uint64_t config)
{
    config &= PERF_HW_EVENT_MASK;
    if (type == PERF_TYPE_HW_CACHE)
        return cache_name(config);
    pk_short_text name = {0};
    pk_array table = table_of(type);
    PK_EACH_ROW (generic_event, event, table)
        if (event->config == config)
            snprintf(name.text, sizeof name.text, "%.*s", usual_length(event->names), event->names);
    return name;
}

static const char *usual_name(pk_events *events, uint32_t type, uint64_t config)
{
    return pk_intern(&events->texts, pk_generic_event_name(type, config).text);
}

static uint64_t cache_config(uint32_t cache, uint32_t operation, bool misses)
{
    return cache | operation << OPERATION_SHIFT | (uint32_t)misses << RESULT_SHIFT;
}

static void encode_on_each_core(pk_events *events, uint32_t type, uint64_t config,
                                pk_event_spec *spec)
{
    const pk_machine *machine = pk_machine_of(events);
    PK_EACH (core, &machine->cores) {
        pk_encoding encoding = pk_encoding_for_core(machine, core);
        encoding.attr.config = config;
        /* A generic event names its type of core in the upper half of its config. */
        if (encoding.hybrid && type != PERF_TYPE_RAW)
            encoding.attr.config |= (uint64_t)encoding.attr.type << PERF_PMU_TYPE_SHIFT;
        if (!encoding.hybrid || type != PERF_TYPE_RAW)
            encoding.attr.type = type;
        pk_push(&spec->encodings, encoding);
    }
}

static void encode_cache(pk_events *events, const char *name, pk_event_spec *spec)
{
    uint32_t cache = 0;
    while (cache < PK_COUNT_OF(caches) && !take_word(&name, caches[cache].names))
        cache++;
    if (cache == PK_COUNT_OF(caches) || !*name)
        return;
    uint32_t operation = 0;
    while (operation < PK_COUNT_OF(operations) && !take_word(&name, operations[operation].names))
        operation++;
    if (operation == PK_COUNT_OF(operations))
        operation = PERF_COUNT_HW_CACHE_OP_READ;
    bool misses = is_one_of(name, results[PERF_COUNT_HW_CACHE_RESULT_MISS]);
    bool accesses = !*name || is_one_of(name, results[PERF_COUNT_HW_CACHE_RESULT_ACCESS]);
    if (!(misses || accesses) || !(caches[cache].operations & 1U << operation))
        return;
    uint64_t config = cache_config(cache, operation, misses);
    spec->plain_name = usual_name(events, PERF_TYPE_HW_CACHE, config);
    encode_on_each_core(events, PERF_TYPE_HW_CACHE, config, spec);
}

static bool parse_raw(const char *name, uint64_t *config)
{
    if (!pk_starts_with(name, "r") && !pk_starts_with(name, "0x"))
        return false;
    const char *digits = name + (*name == 'r');
    PK_AUTO_FREE char *number = pk_format("%s%s", pk_starts_with(digits, "0x") ? "" : "0x", digits);
    return pk_parse_number(number, config);
}

static const generic_event *find(pk_array table, const char *prefix, const char *name)
{
    if (pk_starts_with(name, prefix))
        name += strlen(prefix);
    PK_EACH_ROW (generic_event, event, table)
        if (is_one_of(name, event->names))
            return event;
    return NULL;
}

void pk_generic_encode(pk_events *events, const char *name, pk_event_spec *spec)
{
    const generic_event *in_software = find(table_of(PERF_TYPE_SOFTWARE), "sw-", name);
    const generic_event *in_hardware = find(table_of(PERF_TYPE_HARDWARE), "hw-", name);
    uint64_t config;
    if (in_software) {
        config = in_software->config;
        spec->plain_name = usual_name(events, PERF_TYPE_SOFTWARE, config);
        if (config == PERF_COUNT_SW_CPU_CLOCK || config == PERF_COUNT_SW_TASK_CLOCK)
            spec->unit = "ns";
        pk_push(&spec->encodings, pk_encoding_for_type(PERF_TYPE_SOFTWARE, "software", config));
    } else if (in_hardware) {
        spec->plain_name = usual_name(events, PERF_TYPE_HARDWARE, in_hardware->config);
        encode_on_each_core(events, PERF_TYPE_HARDWARE, in_hardware->config, spec);
    } else if (parse_raw(name, &config)) {
        encode_on_each_core(events, PERF_TYPE_RAW, config, spec);
    } else {
        encode_cache(events, name, spec);
    }
}

static void list_caches(pk_events *events, pk_catalogue *catalogue)
{
    for (uint32_t cache = 0; cache < PK_COUNT_OF(caches); cache++)
        for (uint32_t operation = 0; operation < PK_COUNT_OF(operations); operation++) {
            if (!(caches[cache].operations & 1U << operation))
                continue;
            for (int misses = 0; misses < 2; misses++) {
                uint64_t config = cache_config(cache, operation, misses);
                const char *description =
                    pk_events_text(events, "%s %s of the %s", misses ? "Missed" : "All",
                                   operations[operation].plural, caches[cache].description);
                pk_push(catalogue,
                        (pk_catalogue_entry){.name = usual_name(events, PERF_TYPE_HW_CACHE, config),
                                             .description = description});
            }
        }
}

void pk_generic_list(pk_events *events, pk_category category, pk_catalogue *catalogue)
{
    if (category == PK_CATEGORY_CACHE) {
        list_caches(events, catalogue);
        return;
    }
    uint32_t type = category == PK_CATEGORY_HARDWARE ? PERF_TYPE_HARDWARE : PERF_TYPE_SOFTWARE;
    pk_array table = table_of(type);
    PK_EACH_ROW (generic_event, event, table)
        pk_push(catalogue, (pk_catalogue_entry){.name = usual_name(events, type, event->config),
                                                .description = event->description});
}

pk_error *pk_breakpoint_encode(const char *name, pk_event_spec *spec)
{
    PK_AUTO_FREE char *copy = pk_strdup(name + strlen("mem:"));
    char *access = copy;
    char *length_text = strsep(&access, ":");
    const char *address_text = strsep(&length_text, "/");
    const char *letters = access ? access : "rw";
    uint64_t address;
    uint64_t length = strchr(letters, 'x') ? sizeof(long) : HW_BREAKPOINT_LEN_4;
    if (!pk_parse_number(address_text, &address) || !*letters || letters[strspn(letters, "rwx")] ||
        (length_text && !pk_parse_number(length_text, &length)))
        return pk_fail_usage(PK_EVENTS_OPTION,
                             "write a breakpoint as mem:0xADDRESS[/LENGTH][:rwx]");

    pk_encoding encoding = pk_encoding_for_type(PERF_TYPE_BREAKPOINT, "breakpoint", 0);
    encoding.attr.bp_addr = address;
    encoding.attr.bp_len = length;
    encoding.attr.bp_type = (strchr(letters, 'r') ? HW_BREAKPOINT_R : 0) |
                            (strchr(letters, 'w') ? HW_BREAKPOINT_W : 0) |
                            (strchr(letters, 'x') ? HW_BREAKPOINT_X : 0);
    pk_push(&spec->encodings, encoding);
    return NULL;
}
