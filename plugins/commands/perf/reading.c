/* The options of perf's commands that show samples. */
#include "options.h"
#include "values.h"

#define IN_DUMP "`profkit dump` shows every record"
#define NO_GUESTS "guests are not named from the host; record inside the guest"
#define NO_PARENTS "--focus REGEX keeps the stacks that have such a function"
#define BY_TIME "choose a stretch of time with --time START,END"

/* clang-format off */
static const pk_tool_option VIEWING[] = {
    {"--kallsyms", "FILE", .words = "--set kernel.kallsyms={}"},
    {"--symfs", "DIR", .words = "--symbol-dir {}"},
    {"-k, --vmlinux", "FILE", .convert = convert_vmlinux, .help = "Its folder becomes a --symbol-dir"},
    {"-n, --show-nr-samples, --show-total-period", .words = ""},
    {"--force, --demangle, --demangle-kernel, --source", .words = ""},
    {"--no-demangle", .refused = "names are always demangled; --full-names shows them whole"},
    {"--ignore-vmlinux", .ignored = "a vmlinux is used only if its build id matches"},
    {"-w, --column-widths", "WIDTHS", .ignored = "columns fit their content, and --width the table"},
    {"--asm-raw, --no-asm-raw, --no-source", .ignored = "a listing has source lines, and no bytes"},
    {"-M, --disassembler-style", "STYLE", .ignored = "x86 code is shown in AT&T syntax"},
    {"--objdump, --addr2line, --disassembler", "PROGRAM", .ignored = "no other program is run"},
    {"--prefix, --prefix-strip", "VALUE", .refused = "--source-dir DIR says where the sources are"},
    {"--max-stack", "N", .refused = "stacks are whole; --prune and --hide shorten them"},
    {"--ignore-callees", "REGEX", .refused = "--prune REGEX takes out what those functions call"},
    {"-H, --hierarchy", .refused = "use --per-process, or `profkit report -f html`"},
    {"--raw-trace", .words = "", .help = "Accepted: the fields of tracepoints are shown as NAME=VALUE"},
    {"--stitch-lbr", .refused = NO_LBR},
    {"--switch-on, --switch-off", "EVENT", .refused = BY_TIME},
    {"--show-on-off-events", .refused = BY_TIME},
};

static const pk_tool_option READING[] = {
    {"-f", .words = "", .claims = is_no_value,
     .help = "Accepted: a file's owner does not matter. Before a format, -f is profkit's --format"},
    {"-C", "CPUS", .words = "--cpus {}"},
    {"-c", "NAMES", .words = "--comms {}"},
    {"-d", "MODULES", .words = "--dsos {}"},
    {"-S, --symbols", "FUNCTIONS", .words = "--funcs {}"},
    {"--time", "START,END", .help = "Stays profkit's, which counts from the start of the recording"},
    {"--percent-limit", "PERCENT", .words = "--limit-percent {}"},
    {"--percentage", "KIND", .words = "--relative={}", .choices = "relative=true|absolute=false"},
    {"-D, --dump-raw-trace", .convert = become_dump, .help = "Runs `profkit dump`"},
    {"--stdio, --stdio2, -m, --modules", .words = ""},
    {"--tui, --gtk", .refused = "`profkit top -i FILE` browses a recording, and annotates with a"},
    {"--stdio-color", "WHEN", .ignored = "a terminal gets colours unless NO_COLOR is set"},
    {"--full-source-path", .refused = "-f json and -f jsonl have whole paths"},
    {"-t, --field-separator", "TEXT", .refused = "tables are for people; scripts read -f json"},
    {"--percent-type", "KIND", .refused = "shares are of weights; -f json has the samples too"},
    {"--itrace", "OPTIONS", OPTIONAL, .refused = NO_TRACES},
    {"-I, --show-info", .refused = "`profkit dump --parts features` shows all that a recording says"},
};

#define SORT_OPTION \
    {"-s, --sort", "KEYS", .claims = has_key_of_perf, .convert = convert_keys, \
     .help = "Also takes sym, symbol, symbol_from, symbol_to, dso_from, dso_to, trace and +KEY"}

static const pk_tool_option REPORT[] = {
    SORT_OPTION,
    {"-F, --fields", "KEYS", .convert = convert_keys, .help = "Stands for --sort"},
    {"-g, --call-graph", "TYPE,PERCENT,ORDER", OPTIONAL, .claims = is_call_graph,
     .convert = convert_call_graph,
     .help = "Stands for --call-stack, which shows both orders, and --call-stack-limit-percent"},
    {"-G, --inverted", .words = "--call-stack"},
    {"--branch-stack", .words = "--branch"},
    {"--no-branch-stack, --header, --skip-empty, --no-skip-empty, --no-group", .words = ""},
    {"--header-only", .words = "--format script --header-only"},
    {"--group", .words = "--combined"},
    {"-T, --threads", .words = "--sort pid,tid,comm"},
    {"--time-quantum", "TIME", .words = "--time-step {}"},
    {"--tui", .help = "Runs `profkit top -i`"},
    {"--ns", .ignored = "steps of time are shown as precisely as they need"},
    {"--pretty, --samples", "VALUE", .ignored = "it is for a layout that profkit does not have"},
    {"--symbol-filter", "TEXT", .refused = "--funcs takes whole names, and --focus parts of them"},
    {"-U, --hide-unresolved", .refused = "--charge-named gives such samples to a named caller"},
    {"-p, --parent", "REGEX", .refused = NO_PARENTS},
    {"-x, --exclude-other", .refused = NO_PARENTS},
    {"--group-sort-idx", "N", .refused = "name the event with --order-by"},
    {"--socket-filter", "N", .refused = "name its CPUs with --cpus"},
    {"--show-cpu-utilization, --showcpuutilization", .refused = "--sort dso tells the kernel from the rest"},
    {"--show-ref-call-graph", .refused = "each event has its own stacks; choose one with --event"},
    {"--branch-history, --total-cycles", .refused = "--branch makes rows of the taken branches"},
    {"--mem-mode", .refused = "`profkit cachemiss --mode dcache` finds the code that misses"},
    {"--stats, --tasks, --mmaps, --disable-order", .refused = IN_DUMP},
    {"--latency", .refused = "record with --offcpu, and use --event wall"},
    {"--parallelism", "LEVELS", .refused = "-f html shows what ran when"},
};

static const pk_tool_option SCRIPT[] = {
    {"--max-stack", "N", .words = "--max-stack {}"},
    {"-a, --all-cpus, --show-kernel-path", .ignored = "it changes nothing in these samples"},
    {"-s, --script, -g, --gen-script, --dlfilter, --dlarg", "NAME", .refused = NO_SCRIPTS},
    {"-l, --list, --list-dlfilters", .refused = NO_SCRIPTS},
    {"--show-task-events, --show-mmap-events, --show-switch-events, --show-lost-events, "
     "--show-round-events, --show-namespace-events, --show-cgroup-events, --show-bpf-events, "
     "--show-text-poke-events, --dump-unsorted-raw-trace, -d, --debug-mode", .refused = IN_DUMP},
    {"-L, --Latency", .refused = "the flags of tracepoints are not shown; use perf script"},
    {"--deltatime", .refused = "--reltime counts from the start of the recording"},
    {"--per-event-dump", .refused = "run it for each event, with --event NAME -o FILE"},
    {"--stop-bt", "FUNCTIONS", .refused = "--max-stack N and --hide REGEX shorten stacks"},
    {"--addr-range", "N", .refused = "--addrs takes each address, and --funcs whole functions"},
    {"--call-trace, --call-ret-trace, --insn-trace, --xed", "OPTIONS", OPTIONAL, .refused = NO_TRACES},
    {"--graph-function, --max-blocks", "VALUE", .refused = NO_TRACES},
    {"--guest-code", .refused = NO_GUESTS},
    {"--guestmount, --guestkallsyms, --guestmodules, --guestvmlinux", "PATH", .refused = NO_GUESTS},
};

static const pk_tool_option ANNOTATE[] = {
    {"-s, --symbol", "FUNCTION", .words = "--annotate {}"},
    {"-l, --print-line, --skip-missing, --group", .words = ""},
    {"-P, --full-paths", .refused = "-f json has whole paths"},
    {"--data-type", "NAME", OPTIONAL, .refused = "accesses are not traced to types; use perf"},
};

static const pk_tool_option DIFF[] = {
    SORT_OPTION,
    {"-o", "FILE", .words = "--output {}", .help = "Stays profkit's --output"},
    {"--order", "N", .refused = "a diff has two sides, and is ranked by their difference"},
    {"-C", "NAMES", .words = "--comms {}"},
    {"-c, --compute", "METHOD", .words = "--shares={}",
     .choices = "delta=true|delta-abs=true|ratio=false", .help = "delta stands for --shares"},
    {"-p, --period", .words = "", .help = "Accepted: weights are shown unless shares are compared"},
    {"-F, --formula", .ignored = "each change is the later figure less the earlier"},
    {"-b, --baseline-only", .refused = "rows of one side are marked as such; -f json tells them apart"},
    {"-D, --dump-raw-trace", .refused = IN_DUMP},
    {"--cycles-hist, --stream", .refused = "--branch compares the taken branches"},
};
/* clang-format on */

const pk_array OF_VIEWING = PK_ARRAY(VIEWING);
const pk_array OF_READING = PK_ARRAY(READING);
const pk_array OF_REPORT = PK_ARRAY(REPORT);
const pk_array OF_SCRIPT = PK_ARRAY(SCRIPT);
const pk_array OF_ANNOTATE = PK_ARRAY(ANNOTATE);
const pk_array OF_DIFF = PK_ARRAY(DIFF);
