/* The options of perf's commands that look at this machine. */
#include "options.h"
#include "values.h"

#define PERFS_WORK "it tunes how perf itself works"
#define NO_FIELD "samples do not hold that; record with perf, and profkit reads the rest"
#define NO_ROTATION "`profkit daemon` writes a file for each round, and --backtrack one on request"
#define BY_CPU "counts are not summed by topology; -A gives those of each CPU"
#define BY_METRIC "`profkit list metric` has the metrics that -e takes"

/* clang-format off */
static const pk_tool_option COLLECTING[] = {
    {"--all-cpus", .words = "--system"},
    {"-i, --no-inherit", .words = "--no-inherit", .claims = is_no_value},
    {"--all-user", .words = "--no-kernel"},
    {"--all-kernel", .refused = "add :k to each event, as in -e cycles:k"},
    {"-D, --delay", "-1|RANGES", .claims = is_delay_of_perf,
     .refused = "give one delay; to start and pause at will, use --control SOCKET --paused"},
    {"--filter", "FILTER", .refused = "events are not filtered in the kernel; record them all, "
                                      "and use `profkit report --sample-labels FIELD=VALUE`"},
    {"--group", .refused = "put the events in braces, as in -e '{cycles,instructions}'"},
    {"-u, --uid", "USER", .refused = "choose by -p PIDS, --name NAME or -G CGROUP"},
    {"--pfm-events", "EVENTS", .refused = "libpfm is not used; give -e a name from `profkit list`"},
};

static const pk_tool_option SAMPLING[] = {
    {"-F, --freq", "HZ|max", .claims = is_max, .convert = convert_frequency,
     .help = "Stands for --frequency; max is the most that the kernel allows"},
    {"--count", "N", .words = "--period {}"},
    {"-m, --mmap-pages", "PAGES|SIZE", .convert = convert_pages, .help = "Stands for --ring-size"},
    {"--branch-any", .words = "--branches"},
    {"--realtime", "N", .refused = "run profkit under chrt, or lose fewer samples with --ring-size"},
    {"--all-cgroups", .refused = "samples do not hold their cgroup; observe one with -G"},
    {"--namespaces", .ignored = "the files of containers are found without such records"},
    {"--no-bpf-event", .words = ""},
    {"--num-thread-synthesize", "N", .ignored = PERFS_WORK},
    {"--proc-map-timeout", "MS", .ignored = "mappings are always read to their end"},
};

static const pk_tool_option RECORD[] = {
    {"-d, --data", .words = "--data-addresses", .claims = is_no_duration,
     .help = "Stands for --data-addresses. Before a time, -d is profkit's --duration"},
    {"-r", "N", .help = "Stays profkit's --repeat"},
    {"-k, --clockid", "CLOCK", .claims = is_clock_of_perf, .convert = convert_clock,
     .help = "Stands for --clock, and also takes mono, raw, real, boot and numbers"},
    {"--per-thread", .words = "--no-inherit"},
    {"--off-cpu", .words = "--offcpu"},
    {"--off-cpu-thresh", "MS", .refused = "--offcpu records every wait; leave it out"},
    {"--switch-events", .words = "--offcpu --sampler perf"},
    {"-s, --stat", .words = "",
     .help = "Accepted: every sample has its thread, and `report -T` sums them"},
    {"-R, --raw-samples", .words = "--raw-data"},
    {"-z, --compression-level", "LEVEL", OPTIONAL, .claims = is_number, .convert = convert_level,
     .help = "Stands for --compress, which has one level"},
    {"--exclude-perf", .words = "--exclude-self"},
    {"--dry-run", .words = "--print-pipeline"},
    {"--vmlinux", "FILE", .convert = convert_vmlinux, .help = "Its folder becomes a --symbol-dir"},
    {"--debuginfod", "URLS", OPTIONAL, .convert = convert_debuginfod,
     .help = "Stands for --set elf.debuginfod=true"},
    {"-P, --period", .words = "", .claims = is_no_number},
    {"-T, --timestamp", .words = ""},
    {"--sample-cpu, --sample-identifier, --timestamp-boundary", .words = ""},
    {"-N, --no-buildid-cache", .words = ""},
    {"-B, --no-buildid, --buildid-all, --buildid-mmap",
     .ignored = "a recording always has the build ids of its modules"},
    {"--no-buffering, --tail-synthesize", .ignored = PERFS_WORK},
    {"--affinity, --mmap-flush, --synth", "VALUE", .ignored = PERFS_WORK},
    {"--aio, --threads", "VALUE", OPTIONAL, .ignored = PERFS_WORK},
    {"--strict-freq", .refused = "a rate above the kernel's limit is lowered with a notice; leave it out"},
    {"--overwrite", .refused = "--backtrack TIME keeps the recent past, and saves it on SIGUSR2"},
    {"--switch-output", "WHEN", OPTIONAL, .refused = NO_ROTATION},
    {"--switch-output-event, --switch-max-files", "VALUE", .refused = NO_ROTATION},
    {"--timestamp-filename", .refused = "put the time in the name: -o perf.data.$(date +%s)"},
    {"-n, --no-samples", .refused = "`profkit stat` counts without sampling"},
    {"--running-time", .refused = "--add-counter reads counters at each sample, and scales them"},
    {"--user-callchains", .refused = "--no-kernel leaves out the kernel, with its samples"},
    {"--kernel-callchains", .refused = "stacks are whole; `profkit report --hide` takes frames out"},
    {"--user-regs", "REGISTERS", OPTIONAL, .refused = "--keep-stacks saves the user's registers"},
    {"-I, --intr-regs", "REGISTERS", OPTIONAL, .refused = NO_FIELD},
    {"-W, --weight, --transaction, --phys-data, --code-page-size, --data-page-size, --sample-mem-info",
     .refused = NO_FIELD},
    {"--kcore", .refused = "kernel names are saved anyway; for its code, put vmlinux in a --symbol-dir"},
    {"-S, --snapshot, --aux-sample", "OPTIONS", OPTIONAL, .refused = NO_TRACES},
    {"--clang-opt, --clang-path, --setup-filter", "VALUE",
     .refused = "profkit loads no BPF programs of yours; use perf or bpftrace"},
    {"--latency", .refused = "--offcpu records the waits, and gives the event wall"},
};

static const pk_tool_option STAT[] = {
    {"-d, --detailed", .claims = is_no_duration,
     .help = "Adds 1 to --detail. Before a time, -d is profkit's --duration"},
    {"-x, --field-separator", "TEXT", .words = "--format perf-stat --separator {}"},
    {"-j, --json-output", .words = "--format perf-stat --json"},
    {"--summary", .help = "With -x or -j, adds totals to the intervals"},
    {"--interval-print", "MS", .words = "--interval {}"},
    {"--no-aggr", .words = "--per cpu"},
    {"-M, --metrics", "METRICS", .words = "--events {}"},
    {"--timeout", "MS", .words = "--duration {}ms"},
    {"--log-fd", "FD", .words = "--output {}", .choices = "1=/dev/stdout|2=/dev/stderr"},
    {"-B, --big-num, --scale, --hybrid-merge, --metric-no-group", .words = ""},
    {"--no-big-num", .ignored = "tables group digits, and -x and -f json never do"},
    {"--interval-clear", .ignored = "each interval is printed below the last"},
    {"--metric-no-merge, --metric-no-threshold, --bpf-counters",
     .ignored = "it tunes how perf shares counters"},
    {"-g", .refused = "put the events in braces, as in -e '{cycles,instructions}'"},
    {"--append", .refused = "use -o - and the shell's >>"},
    {"--interval-count", "N", .refused = "give the whole time with --duration, as in -I 1000 -d 5s"},
    {"-n, --null", .refused = "-e task-clock needs no counter of the CPU, and shows the elapsed time"},
    {"-S, --sync", .refused = "run sync first, or launch sh -c 'sync; COMMAND'"},
    {"--pre, --post", "COMMAND", .refused = "run it from a shell loop around `profkit stat`"},
    {"--table", .refused = "-r gives the mean and its spread; for each run, use a shell loop"},
    {"--no-scale", .refused = "-f json has each raw count beside the scaled one"},
    {"--no-merge", .refused = "a PMU's boxes are added up; name one, as in -e uncore_imc_0/EVENT/"},
    {"--no-csv-summary", .refused = "leave out --summary, or cut the first column off its lines"},
    {"--metric-only", .refused = "metrics come with their counts; -f json has them apart"},
    {"--per-core, --per-die, --per-socket, --per-node, --per-cluster, --percore-show-thread",
     .refused = BY_CPU},
    {"--per-cache", "LEVEL", OPTIONAL, .refused = BY_CPU},
    {"--for-each-cgroup", "NAMES", .refused = "run one `profkit stat -G CGROUP` for each"},
    {"-b, --bpf-prog, --bpf-attr-map", "VALUE", .refused = "BPF programs are no target; use perf"},
    {"--cputype, --pmu-filter", "TYPE", .refused = NO_HYBRID},
    {"--topdown", .refused = "use -e frontend-stall-rate,backend-stall-rate"},
    {"--td-level", "N", .refused = BY_METRIC},
    {"-T, --transaction, --smi-cost", .refused = BY_METRIC},
    {"--iostat", "PORTS", OPTIONAL, .refused = BY_METRIC},
};

static const pk_tool_option TOP[] = {
    {"-d, --delay", "TIME", .help = "Stay profkit's --duration and --delay; --refresh is perf's"},
    {"-g", .words = "", .help = "Accepted: Enter shows a function's callers and callees"},
    {"--call-graph", "METHOD,...", .convert = convert_top_stacks, .help = "Stands for --stacks"},
    {"-K, --hide_kernel_symbols", .words = "--no-kernel"},
    {"-U, --hide_user_symbols", .refused = "add :k to the event, as in -e cycles:k"},
    {"--comms, --dsos, --symbols", "NAMES",
     .refused = "press / to search names and modules, and p or t to choose a process or a thread"},
    {"-k", "FILE", .claims = is_file, .convert = convert_vmlinux,
     .help = "Its folder becomes a --symbol-dir. Before a clock, -k is profkit's --clock"},
    {"-s, --sort, --fields", "KEYS",
     .refused = "rows are functions: s sorts them, and p and t choose a process or a thread; "
                "`profkit report --sort` has other keys"},
    {"--children, --no-children", .ignored = "both columns are shown, and s sorts by either"},
    {"-E, --entries, -f, --count-filter, --percent-limit", "N", .ignored = "the rows fill the screen"},
    {"--percentage", "KIND", .refused = "use `profkit report --relative` on a recording"},
    {"--sym-annotate", "FUNCTION", .refused = "find it with /, and press a"},
    {"--group-sort-idx", "N", .refused = "press e for the next event"},
    {"-z, --zero", .refused = "a short --half-life, such as 200ms, forgets as quickly"},
    {"-r", "N", .refused = "run profkit under chrt, or lose fewer samples with --ring-size"},
    {"-D, --dump-symtab", .refused = "--explain-symbols says which files were read"},
    {"--stdio", .refused = "top needs a terminal; for text, use `profkit record -d 2s` and `profkit report`"},
    {"--tui", .words = ""},
    {"--overwrite", .ignored = PERFS_WORK},
    {"--branch-history", .refused = "use `profkit record -b` and `profkit report --branch`"},
};

static const pk_tool_option LIST[] = {
    {"-d, --desc, --long-desc, --deprecated", .words = ""},
    {"--no-desc", .ignored = "each name has its description; -f json keeps them apart"},
    {"--details", .ignored = "the encodings of raw events are always shown"},
    {"--debug", .words = "--verbose"},
    {"-j, --json", .refused = "use -f json, whose members are profkit's own"},
    {"--raw-dump", .refused = "use -f json, and take the names from it"},
    {"--cputype, --unit", "TYPE", .refused = "--pmu chooses an event table, and a pattern some names"},
};
/* clang-format on */

const pk_array OF_COLLECTING = PK_ARRAY(COLLECTING);
const pk_array OF_SAMPLING = PK_ARRAY(SAMPLING);
const pk_array OF_RECORD = PK_ARRAY(RECORD);
const pk_array OF_STAT = PK_ARRAY(STAT);
const pk_array OF_TOP = PK_ARRAY(TOP);
const pk_array OF_LIST = PK_ARRAY(LIST);
