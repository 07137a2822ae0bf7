#include "commands.h"

#include "events.h"
#include "options.h"

#define DEVICE_FOLDER "/data/local/tmp/"

static pk_error *begin_list(pk_translation *given)
{
    pk_add_words(given, "list", NULL);
    if (given->arguments.count)
        pk_add_words(given, "--category {}", given->arguments.rows[--given->arguments.count]);
    return NULL;
}

static pk_error *begin_stat(pk_translation *given)
{
    pk_add_words(given, "stat", NULL);
    if (!pk_given(given, "-e") && !pk_given(given, "-g"))
        pk_add_words(given, "--events {}", events_counted_by_default());
    return events_translate(given);
}

const char *recording_path(const pk_translation *given)
{
    return pk_given(given, "-o")
               ?: access(DEVICE_FOLDER, W_OK) == 0 ? DEVICE_FOLDER "perf.data"
                                                   : "perf.data";
}

static pk_error *check_record(const pk_translation *given)
{
    bool has_pipes = pk_given(given, "--pipe_input"), has_control = pk_given(given, "--control");
    bool backtracks = pk_given(given, "--backtrack");
    const struct {
        bool is_wrong;
        const char *rule;
    } rules[] = {
        {has_pipes != !!pk_given(given, "--pipe_output"),
         "--pipe_input and --pipe_output go together"},
        {has_pipes && has_control, "give --control or the pipes, not both"},
        {pk_given(given, "--backtrack-sec") && !backtracks, "--backtrack-sec needs --backtrack"},
        {backtracks && !has_pipes && !has_control,
         "--backtrack saves only when it is asked to; add --control prepare"},
        {pk_given(given, "--report") && (has_pipes || has_control),
         "--report is for a run in the foreground; use `hiperf report` after it"},
    };
    for (size_t i = 0; i < PK_COUNT_OF(rules); i++)
        if (rules[i].is_wrong)
            return pk_fail_usage(NULL, "hiperf record: %s", rules[i].rule);
    return NULL;
}

static pk_error *begin_record(pk_translation *given)
{
    pk_add_words(given, "record --output {}", recording_path(given));
    if (!pk_given(given, "-f") && !pk_given(given, "--period"))
        pk_add_words(given, "--default-frequency 4000", NULL);
    if (pk_given(given, "--backtrack"))
        pk_add_words(given, "--backtrack {} --no-remind",
                     pk_given(given, "--backtrack-sec") ?: "10");
    const char *pages = pk_given(given, "-m");
    if (pages) {
        PK_AUTO_FREE char *size = pk_format("%ld", strtol(pages, NULL, 10) * getpagesize());
        pk_add_words(given, "--ring-size {}", size);
    }
    return check_record(given) ?: events_translate(given);
}

static pk_error *begin_dump(pk_translation *given)
{
    pk_add_words(given, "dump", NULL);
    return NULL;
}

static pk_error *begin_report(pk_translation *given)
{
    const char *other = pk_given(given, "--diff");
    bool is_json = pk_given(given, "--json"), is_proto = pk_given(given, "--proto");
    if (is_json && is_proto)
        return pk_fail_usage(NULL, "hiperf report: give --json or --proto, not both");
    if (other && (is_json || is_proto))
        return pk_fail_usage(NULL, "hiperf report: its formats cannot hold --diff; `profkit diff "
                                   "-f json` can");
    pk_add_words(given, other ? "diff --shares --relative" : "report --relative", NULL);
    if (!pk_given(given, "--sort") && !pk_given(given, "--branch"))
        pk_add_words(given, "--sort {}", other ? "comm,dso,func" : "comm,pid,tid,dso,func");
    pk_push(&given->arguments, pk_given(given, "-i") ?: "perf.data");
    if (other)
        pk_push(&given->arguments, other);
    return NULL;
}

static const struct command ROWS[] = {
    {"list", &LIST_SYNTAX, begin_list},       {"stat", &STAT_SYNTAX, begin_stat},
    {"record", &RECORD_SYNTAX, begin_record}, {"dump", &DUMP_SYNTAX, begin_dump},
    {"report", &REPORT_SYNTAX, begin_report},
};

const pk_array COMMANDS = PK_ARRAY(ROWS);
