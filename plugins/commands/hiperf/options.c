#include "options.h"

#define OF_OPENHARMONY "it is for OpenHarmony's "

/* clang-format off */
static const pk_tool_option EVERYWHERE[] = {
    {"--debug", .words = "-v"},
    {"--verbose", .words = "-v"},
    {"--much", .words = "-v -v"},
    {"--logpath", "FILE", .words = "--log {}"},
    {"--dumpoptions", .help = "Print the pipeline before running it"},
    {"--nodebug", .ignored = "no log is written unless --logpath asks for one"},
    {"--mixlog", .ignored = "messages always go to standard error"},
    {"--logtag", "TAGS", .ignored = "messages have no tags"},
    {"--hilog", .ignored = OF_OPENHARMONY "system log, and messages go to standard error"},
};

#define TARGET_OPTIONS \
    {"-a", .words = "--system"}, \
    {"-p", "PIDS", .words = "--pids {}"}, \
    {"-t", "TIDS", .words = "--tids {}"}, \
    {"-c", "CPUS", .words = "--cpus {}"}, \
    {"--app", "NAME", .words = "--name {} --wait-limit 20s"}, \
    {"--restart", .words = "--restart"}, \
    {"--chkms", "MS", .minimum = 1, .maximum = 200, \
     .ignored = "profkit looks for the process every 10 ms, and more often with --restart"}, \
    {"--no-inherit", .words = "--no-inherit"}, \
    {"-d", "SECONDS", "--duration {}", .default_value = "10000", .minimum = 0.1, .maximum = 10000}, \
    {"-e", "EVENTS", .help = "The events, by hiperf's names or profkit's"}, \
    {"-g", "EVENTS", .help = "More events, as one group"}

static const pk_tool_option STAT[] = {
    TARGET_OPTIONS,
    {"-i", "MS", .words = "--interval {}"},
    {"--per-core", .words = "--per cpu"},
    {"--per-thread", .words = "--per thread"},
    {"-o", "FILE", .words = "--output {}"},
    {"--control", "VERB", .choices = "prepare|start|stop",
     .help = "Leave a run waiting in the background, or steer it"},
};

static const pk_tool_option RECORD[] = {
    TARGET_OPTIONS,
    {"--exclude-hiperf", .words = "--exclude-self"},
    {"--exclude-tid", "TIDS", .words = "--exclude-tids {}"},
    {"--exclude-thread", "NAMES", .words = "--exclude-threads {}"},
    {"--exclude-process", "NAMES", .words = "--exclude-processes {}"},
    {"-f", "HZ", "--frequency {}", .minimum = 1, .maximum = 100000,
     .help = "Samples in a second; by default 4000, or a period for tracepoints and sw- counts"},
    {"--period", "N", .words = "--period {}"},
    {"--raw-data", .words = "--raw-data"},
    {"--add-counter", "EVENTS", .help = "Read these events at each sample"},
    {"--offcpu", .words = "--offcpu"},
    {"--clockid", "CLOCK", "--clock {}",
     .choices = "monotonic|monotonic_raw|boottime|realtime|clock_tai=tai"},
    {"-j", "KINDS", .words = "--branch-filter {}"},
    {"-s, --call-stack", "METHOD", "--call-graph {}", .default_value = "none"},
    {"--disable-unwind", .words = "--keep-stacks"},
    {"--symbol-dir", "DIR", .words = "--symbol-dir {}"},
    {"--cpu-limit", "PERCENT", "--cpu-limit {}", .default_value = "25", .minimum = 1, .maximum = 100},
    {"-m", "PAGES", .minimum = 2, .maximum = 1024, .help = "The size of each CPU's buffer"},
    {"--data-limit", "SIZE", .words = "--max-size {}"},
    {"-o", "FILE", .help = "The recording; by default perf.data, in /data/local/tmp if that exists"},
    {"-z", .words = "--compress", .help = "Compress the records with zstd, not the file with gzip"},
    {"--report", .help = "Print a report with call stacks afterwards"},
    {"--control", "VERB", .choices = "prepare|start|pause|resume|output|stop",
     .help = "Leave a run waiting in the background, or steer it"},
    {"--backtrack", .help = "Keep only the recent past, for --control output"},
    {"--backtrack-sec", "SECONDS", .minimum = 5, .maximum = 30,
     .help = "How much of the past; by default 10"},
    {"--pipe_input", "FD", .minimum = 0, .maximum = INT32_MAX,
     .help = "Wait for the commands of hiperf's client on this descriptor"},
    {"--pipe_output", "FD", .minimum = 0, .maximum = INT32_MAX, .help = "Answer them on this one"},
    {"--kernel-callchain", .ignored = "stacks have their kernel frames wherever that is allowed"},
    {"--callchain-useronly", .ignored = "stacks keep their kernel frames, below the user's"},
    {"--delay-unwind", .ignored = "stacks are unwound while recording"},
    {"--disable-callstack-expand", .ignored = "cut-off stacks are never joined unless you ask"},
    {"--dedup_stack", .ignored = "repeated stacks take little room with -z"},
    {"--enable-debuginfo-symbolic", .ignored = ".gnu_debugdata is always read"},
    {"--parallel-symbolic", .ignored = "profkit chooses how it names addresses"},
    {"--append-smo-data", .ignored = OF_OPENHARMONY "merged libraries"},
    {"--cmdline-size", "N", .minimum = 512, .maximum = 4096,
     .ignored = "the names of threads come from records, not from the tracer's table"},
};

static const pk_tool_option DUMP[] = {
    {"-i", "FILE", .words = "--inputs {}"},
    {"--proto", "FILE", .words = "--inputs {}"},
    {"-o", "FILE", .words = "--output {}"},
    {"--head", .words = "--parts header,attrs"},
    {"-d", .words = "--parts records"},
    {"-f", .words = "--parts features"},
    {"--sympath", "DIR", .ignored = "a dump shows addresses, and `profkit script` their names"},
    {"--elf", "FILE", .refused = "profkit does not print ELF files; `readelf -a` does"},
    {"--export", "N", .refused = "its files are for hiperf's own unwinder; `profkit report "
                                 "--unwind-again` unwinds a recording's raw stacks"},
};

static const pk_tool_option REPORT[] = {
    {"-i", "FILE", .help = "The recording; by default perf.data"},
    {"-o", "FILE", .words = "--output {}"},
    {"--symbol-dir", "DIR", .words = "--symbol-dir {}"},
    {"--sort", "KEYS", "--sort {}",
     .help = "What tells rows apart; by default comm, pid, tid, dso and func"},
    {"--limit-percent", "NUMBER", .words = "--limit-percent {}"},
    {"-s, --call-stack", .words = "--call-stack"},
    {"--call-stack-limit-percent", "NUMBER", .words = "--call-stack-limit-percent {}"},
    {"--branch", .words = "--branch"},
    {"--diff", "FILE", .help = "Compare the shares of the recording with those of this one"},
    {"--comms", "NAMES", .words = "--comms {}"},
    {"--pids", "PIDS", .words = "--pids {}"},
    {"--tids", "TIDS", .words = "--tids {}"},
    {"--dsos", "NAMES", .words = "--dsos {}"},
    {"--funcs", "NAMES", .words = "--funcs {}"},
    {"--from_dsos", "NAMES", .words = "--from-dsos {}"},
    {"--from_funcs", "NAMES", .words = "--from-funcs {}"},
    {"--json", .words = "--format hiperf-json"},
    {"--proto", .words = "--format hiperf"},
    {"--hide_count", .words = "--hide-count"},
};

#define HIPERF(name) .tool = "hiperf " name, .command = "hiperf", .shared = PK_ARRAY(EVERYWHERE)

const pk_syntax LIST_SYNTAX = {HIPERF("list"), .most_arguments = 1};
const pk_syntax STAT_SYNTAX = {HIPERF("stat"), .options = PK_ARRAY(STAT), .launches = true};
const pk_syntax RECORD_SYNTAX = {HIPERF("record"), .options = PK_ARRAY(RECORD), .launches = true};
const pk_syntax DUMP_SYNTAX = {HIPERF("dump"), .options = PK_ARRAY(DUMP)};
const pk_syntax REPORT_SYNTAX = {HIPERF("report"), .options = PK_ARRAY(REPORT)};
/* clang-format on */
