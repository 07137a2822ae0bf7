#include "values.h"

#include "options.h"

#include "base/parse.h"
#include "base/system.h"

#include <ctype.h>
#include <inttypes.h>
#include <strings.h>

#define USUAL_MOST_HZ 100000

/* A word within a value. */
struct term {
    const char *theirs;
    const char *words; /* as in pk_tool_option */
    const char *refused;
};

static const struct term *find_term(pk_array terms, const char *name)
{
    PK_EACH_ROW (struct term, term, terms)
        if (strcasecmp(term->theirs, name) == 0)
            return term;
    return NULL;
}

#define FIND(terms, name) find_term((pk_array)PK_ARRAY(terms), name)

static pk_error *add_term(pk_translation *translation, const struct term *term)
{
    if (term->refused)
        return pk_fail_usage(NULL, "%s: %s", term->theirs, term->refused);
    pk_add_words(translation, term->words, NULL);
    return NULL;
}

static void add_number(pk_translation *translation, const char *words, int64_t number)
{
    PK_AUTO_FREE char *text = pk_format("%" PRId64, number);
    pk_add_words(translation, words, text);
}

/* ---- Simple values ---- */

bool is_no_value(const char *value)
{
    return !*value || (value[0] == '-' && value[1]);
}

bool is_number(const char *value)
{
    return pk_parse_integer(value, &(int64_t){0});
}

bool is_no_number(const char *value)
{
    return !is_number(value);
}

/* A word such as 5x is more likely a mistake in a time than a program. */
bool is_no_duration(const char *value)
{
    if (pk_parse_duration(value, &(int64_t){0}))
        return false;
    PK_AUTO_FREE char *program = pk_find_on_path(value, X_OK);
    return !strspn(value, "0123456789") || strchr(value, '/') || program;
}

bool is_file(const char *value)
{
    return access(value, F_OK) == 0;
}

bool is_max(const char *value)
{
    return strcmp(value, "max") == 0;
}

bool is_delay_of_perf(const char *value)
{
    return value[strspn(value, "0123456789")] == '-';
}

pk_error *convert_frequency(pk_translation *translation, const char *value)
{
    if (is_max(value))
        add_number(translation, "--frequency {}",
                   pk_read_number("/proc/sys/kernel/perf_event_max_sample_rate", USUAL_MOST_HZ));
    else
        pk_add_words(translation, "--frequency {}", value);
    return NULL;
}

pk_error *convert_pages(pk_translation *translation, const char *value)
{
    int64_t bytes;
    if (strchr(value, ','))
        return pk_fail_usage(NULL, "give one size; " NO_TRACES);
    if (!pk_parse_size(value, &bytes) || (is_number(value) && bytes > INT32_MAX))
        return pk_fail_usage(NULL, "'%s' is not a number of pages, or a size such as 512K", value);
    add_number(translation, "--ring-size {}", is_number(value) ? bytes * getpagesize() : bytes);
    return NULL;
}

pk_error *convert_level(pk_translation *translation, const char *value)
{
    pk_add_words(translation, strcmp(value, "0") == 0 ? "--no-compress" : "--compress", NULL);
    return NULL;
}

pk_error *convert_vmlinux(pk_translation *translation, const char *value)
{
    const char *name = pk_base_name(value);
    if (strcmp(name, "vmlinux") != 0)
        return pk_fail_usage(NULL, "the file must be named vmlinux; make a link of that name to %s",
                             value);
    PK_AUTO_FREE char *folder = pk_format("%.*s.", (int)(name - value), value);
    pk_add_words(translation, "--symbol-dir {}", folder);
    return NULL;
}

pk_error *convert_debuginfod(pk_translation *translation, const char *value)
{
    if (*value && strcmp(value, "system") != 0)
        return pk_fail_usage(NULL, "name the servers in DEBUGINFOD_URLS, and give no value here");
    pk_add_words(translation, "--set elf.debuginfod=true", NULL);
    return NULL;
}

pk_error *become_dump(pk_translation *translation, const char *value)
{
    (void)value;
    translation->words.rows[0] = "dump";
    return NULL;
}

/* ---- Clocks ---- */

static const struct term CLOCKS[] = {
    {"mono", .words = "--clock monotonic"},
    {"1", .words = "--clock monotonic"},
    {"raw", .words = "--clock monotonic_raw"},
    {"4", .words = "--clock monotonic_raw"},
    {"real", .words = "--clock realtime"},
    {"0", .words = "--clock realtime"},
    {"boot", .words = "--clock boottime"},
    {"7", .words = "--clock boottime"},
    {"11", .words = "--clock tai"},
};

bool is_clock_of_perf(const char *value)
{
    return FIND(CLOCKS, value) || strpbrk(value, "ABCMRT");
}

pk_error *convert_clock(pk_translation *translation, const char *value)
{
    PK_AUTO_FREE char *lower = pk_strdup(value);
    for (char *next = lower; *next; next++)
        *next = (char)tolower((unsigned char)*next);
    const char *name = lower + (pk_starts_with(lower, "clock_") ? strlen("clock_") : 0);
    const struct term *clock = FIND(CLOCKS, name);
    pk_add_words(translation, clock ? clock->words : "--clock {}", name);
    return NULL;
}

/* ---- Sort keys ---- */

#define OF_MEMORY "samples do not hold that; `profkit cachemiss --mode dcache` finds misses"
#define OF_BRANCHES "`profkit annotate` shows how often each branch was taken and mispredicted"

static const struct term KEYS[] = {
    {"sym", .words = "--sort func"},
    {"symbol", .words = "--sort func"},
    {"symoff", .words = "--sort addr"},
    {"tgid", .words = "--sort pid"},
    {"trace", .words = "--sort labels"},
    {"dso_from", .words = "--sort from_dso"},
    {"symbol_from", .words = "--sort from_func"},
    {"dso_to", .words = "--branch --sort dso"},
    {"symbol_to", .words = "--branch --sort func"},
    {"symbol_size", .words = "--bounds"},
    {"overhead_children", .words = "--children"},
    {"overhead", .words = ""},
    {"period", .words = ""},
    {"sample", .words = ""},
    {"srcfile", .refused = "srcline has the file and the line"},
    {"parent", .refused = "--focus REGEX keeps the stacks that have such a function"},
    {"socket", .refused = "cpu tells CPUs apart"},
    {"cgroup", .refused = "samples do not hold their cgroup; record one with -G"},
    {"overhead_sys", .refused = "dso tells the kernel from the rest"},
    {"overhead_us", .refused = "dso tells the kernel from the rest"},
    {"mispredict", .refused = OF_BRANCHES},
    {"cycles", .refused = OF_BRANCHES},
    {"mem", .refused = OF_MEMORY},
    {"weight", .refused = OF_MEMORY},
    {"local_weight", .refused = OF_MEMORY},
    {"symbol_daddr", .refused = OF_MEMORY},
};

bool has_key_of_perf(const char *value)
{
    PK_AUTO_FREE char *keys = pk_strdup(value);
    for (char *rest = keys, *key; (key = strsep(&rest, ", "));)
        if (FIND(KEYS, key))
            return true;
    return *value == '+';
}

pk_error *convert_keys(pk_translation *translation, const char *value)
{
    if (*value == '+') {
        bool is_diff = strcmp(translation->words.rows[0], "diff") == 0;
        pk_add_words(translation, "--sort {}", is_diff ? "dso,func" : "comm,dso,func");
        value++;
    }
    PK_AUTO_FREE char *keys = pk_strdup(value);
    pk_error *error = NULL;
    for (char *rest = keys, *key; !error && (key = strsep(&rest, ", "));) {
        const struct term *term = FIND(KEYS, key);
        if (term)
            error = add_term(translation, term);
        else if (*key)
            pk_add_words(translation, "--sort {}", key);
    }
    return error;
}

/* ---- Call graphs ---- */

#define AS_SHARES "call trees show shares of the total; -f json has their weights"

static const struct term GRAPH_TERMS[] = {
    {"graph", .words = ""},
    {"none", .words = "--no-call-stack"},
    {"caller", .words = ""},
    {"callee", .words = ""},
    {"function", .words = ""},
    {"percent", .words = ""},
    {"fractal", .refused = "call trees show shares of the total, and not of the parent; use graph"},
    {"flat", .refused = "call trees branch; use graph, or -f folded for one line a stack"},
    {"folded", .refused = "-f folded writes one line for each stack"},
    {"address", .refused = "call trees have functions; --sort addr makes rows of addresses"},
    {"srcline", .refused = "call trees have functions; --sort srcline makes rows of lines"},
    {"branch", .refused = "--branch makes rows of the taken branches"},
    {"period", .refused = AS_SHARES},
    {"count", .refused = AS_SHARES},
};

/* After -g, profkit takes a word for a file. */
bool is_call_graph(const char *value)
{
    PK_AUTO_FREE char *first = pk_format("%.*s", (int)strcspn(value, ","), value);
    return !is_file(value) && (FIND(GRAPH_TERMS, first) || pk_parse_real(first, &(double){0}));
}

pk_error *convert_call_graph(pk_translation *translation, const char *value)
{
    pk_add_words(translation, "--call-stack", NULL);
    PK_AUTO_FREE char *parts = pk_strdup(value);
    bool has_threshold = false;
    pk_error *error = NULL;
    for (char *rest = parts, *part; !error && (part = strsep(&rest, ","));) {
        const struct term *term = FIND(GRAPH_TERMS, part);
        bool is_figure = pk_parse_real(part, &(double){0});
        if (term)
            error = add_term(translation, term);
        else if (is_figure && !has_threshold)
            pk_add_words(translation, "--call-stack-limit-percent {}", part);
        else if (*part)
            error = pk_fail_usage(NULL, "'%s' is not taken; write it as graph,0.5,caller", part);
        has_threshold |= is_figure;
    }
    return error;
}

/* What follows the method and its size is about trees, which the screen does not have. */
pk_error *convert_top_stacks(pk_translation *translation, const char *value)
{
    PK_AUTO_FREE char *parts = pk_strdup(value);
    char *rest = parts;
    const char *method = strsep(&rest, ","), *size = strsep(&rest, ",");
    if (strcmp(method, "lbr") == 0)
        return pk_fail_usage(NULL, NO_LBR);
    if (is_call_graph(method) && strcmp(method, "none") != 0)
        return NULL;
    pk_add_words(translation, "--stacks {}", method);
    if (size && is_number(size) && strcmp(method, "dwarf") == 0)
        pk_add_words(translation, "--stack-size {}", size);
    return NULL;
}
