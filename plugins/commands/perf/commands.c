#include "commands.h"

#include "options.h"
#include "values.h"

#define PREVIOUS "perf.data.old"
#define LATEST "perf.data"

static pk_error *complete_stat(const pk_host *host, pk_translation *given)
{
    (void)host;
    char level[] = "0";
    PK_EACH (use, &given->uses)
        if (pk_starts_with(use->option->names, "-d,") && *level < '3')
            ++*level;
    if (*level != '0')
        pk_add_words(given, "--detail {}", level);
    if (!pk_given(given, "-x") && !pk_given(given, "-j"))
        return NULL;
    if (pk_given(given, "--summary"))
        pk_add_words(given, "--summary", NULL);
    /* Scripts read these from standard error. It goes first, so that the user's -o wins. */
    pk_push(&given->words, NULL);
    memmove(given->words.rows + 2, given->words.rows + 1,
            (given->words.count - 2) * sizeof *given->words.rows);
    given->words.rows[1] = "--output=/dev/stderr";
    return NULL;
}

/* With one file, that is the later one. */
static pk_error *complete_diff(const pk_host *host, pk_translation *given)
{
    uint32_t count = given->arguments.count;
    if (count > 1 || (count && !is_file(PREVIOUS)))
        return NULL;
    if (!is_file(PREVIOUS))
        return pk_fail_usage(NULL, "there is no " PREVIOUS " to compare with; record twice, or "
                                   "name two profiles: profkit diff BEFORE AFTER");
    const char *after = count ? given->arguments.rows[0] : LATEST;
    if (count)
        pk_log(host, PK_LOG_NOTICE, "comparing %s with " PREVIOUS ", as perf does", after);
    given->arguments.count = 0;
    pk_push(&given->arguments, PREVIOUS);
    pk_push(&given->arguments, after);
    return NULL;
}

/* `top` would take an argument for a command to launch, and needs to be told to read a file. */
static pk_error *complete_report(const pk_host *host, pk_translation *given)
{
    (void)host;
    if (!pk_given(given, "--tui"))
        return NULL;
    bool has_input = given->arguments.count;
    PK_EACH (word, &given->words)
        has_input |= pk_starts_with(*word, "-i") || pk_starts_with(*word, "--input");
    PK_EACH (path, &given->arguments)
        pk_add_words(given, "--inputs {}", *path);
    given->arguments.count = 0;
    if (!has_input)
        pk_add_words(given, "--inputs " LATEST, NULL);
    given->words.rows[0] = "top";
    return NULL;
}

static pk_error *complete_script(const pk_host *host, pk_translation *given)
{
    (void)host;
    static const char *const verbs[] = {"record", "report", "flamegraph", "gecko", "stackcollapse"};
    for (size_t i = 0; given->arguments.count && i < PK_COUNT_OF(verbs); i++)
        if (strcmp(given->arguments.rows[0], verbs[i]) == 0 && !is_file(verbs[i]))
            return pk_fail_usage(NULL, "perf script %s: " NO_SCRIPTS, verbs[i]);
    return NULL;
}

static const struct command ROWS[] = {
    {"record", {&OF_RECORD, &OF_SAMPLING, &OF_COLLECTING}, .launches = true},
    {"stat", {&OF_STAT, &OF_COLLECTING}, .launches = true, .complete = complete_stat},
    {"top", {&OF_TOP, &OF_SAMPLING, &OF_COLLECTING, &OF_VIEWING}, .launches = true},
    {"report", {&OF_REPORT, &OF_READING, &OF_VIEWING}, .complete = complete_report},
    {"script", {&OF_SCRIPT, &OF_READING, &OF_VIEWING}, .complete = complete_script},
    {"annotate", {&OF_ANNOTATE, &OF_READING, &OF_VIEWING}, .launches = false},
    {"diff", {&OF_DIFF, &OF_READING, &OF_VIEWING}, .complete = complete_diff},
    {"list", {&OF_LIST}, .launches = false},
};

const pk_array COMMANDS = PK_ARRAY(ROWS);

/* clang-format off */
static const struct missing_command MISSING[] = {
    {"bench", "it has no benchmarks; `profkit stat -r 5 -- COMMAND` times your own"},
    {"buildid-cache", "recordings carry their names; `profkit archive -o DIR` saves the binaries"},
    {"buildid-list", "`profkit dump --parts features` lists the build ids"},
    {"c2c", "it does not trace cache lines; `profkit cachemiss --mode dcache` finds the code that misses"},
    {"config", "settings go in a pipeline file; --print-pipeline writes one for `profkit run`"},
    {"data", "`profkit report -f FORMAT` converts a recording, and `profkit plugins` lists the formats"},
    {"evlist", "`profkit report --header-only` names the events, and `profkit dump --parts attrs` has their settings"},
    {"ftrace", "`profkit record --calls FUNCTION` times calls in user space, and --syscalls system calls"},
    {"inject", "JIT code is named as it is, and recordings have their build ids; use `profkit report`"},
    {"iostat", "count the PMU's own events with `profkit stat -a -e PMU/EVENT/`"},
    {"kallsyms", "search /proc/kallsyms; `profkit report` names kernel functions by itself"},
    {"kmem", "use `profkit record -a -e kmem:kmalloc` for the kernel, or `profkit record --heap` for a program"},
    {"kvm", "run `profkit record` inside the guest, or count exits with `profkit stat -a -e kvm:kvm_exit`"},
    {"kwork", "record the tracepoints, as in `profkit record -a -e workqueue:workqueue_execute_start`"},
    {"lock", "`profkit record --offcpu` finds the waits, and `profkit report --wakers` who ended them"},
    {"mem", "use `profkit cachemiss --mode dcache`, or `profkit record --data-addresses`"},
    {"probe", "`profkit record --calls FUNCTION` needs no probe, and -e takes one that perf has added"},
    {"sched", "use `profkit record --offcpu`, and then `profkit report --event runnable` or --wakers"},
    {"test", "`profkit list` shows which events work here"},
    {"timechart", "use `profkit record --offcpu`, and then `profkit report -f html` or -f perfetto"},
    {"trace", "`profkit record --syscalls` times each system call, and `profkit script` lists them"},
};
/* clang-format on */

const pk_array MISSING_COMMANDS = PK_ARRAY(MISSING);
