/* Command `cache-collect`: the command line of libkperf's cache_collect, as `profkit cachemiss`. */
#include "syntax/syntax.h"

#include <profkit/plugin.h>

#define USAGE "-p PIDS [-d SECONDS] [-m dcache] [-l inst] [-o cycles|l1|l2] [-b EVENT|all]"
#define SUMMARY "Take the command line of libkperf's cache_collect"
#define EXAMPLE "profkit cache-collect -p 4711 -d 2 -m dcache -l inst -o l1"

/* clang-format off */
static const pk_tool_option OPTIONS[] = {
    {"-p, --pid", "PIDS", .words = "--pids {}"},
    {"-d, --duration", "SECONDS", "--duration {}", .default_value = "10", .minimum = 0.001,
     .maximum = 1e9},
    {"-l, --level", "LEVEL", "--level {}", .choices = "inst|function"},
    {"-m, --mode", "MODE", "--mode {}", .choices = "dcache|icache"},
    {"-o, --sort", "KEY", "--sort {}", .choices = "cycles|l1|l2"},
    {"-f, --frequency", "HZ", "--frequency {}", .default_value = "1000", .minimum = 1,
     .maximum = 1e6},
    {"-b, --bolt", "EVENT", "--bolt {} --set fdata.cache-collect-names=true",
     .choices = "cycles|l2i_cache=l2i-access|l2i_cache_refill=l2i-refill|all",
     .help = "Write a BOLT profile of this event for each process"},
    {"-s, --summary", "SECONDS", .ignored = "the summary covers the same time as the hotspots"},
    {"-i, --interval", "MS", .ignored = "the kernel's buffers are read whenever they need it"},
};
/* clang-format on */

static const pk_syntax SYNTAX = {
    .tool = "cache_collect", .command = "cache-collect", .options = PK_ARRAY(OPTIONS)};

static pk_error *check(const pk_translation *given)
{
    if (!pk_given(given, "-p"))
        return pk_fail_usage(NULL, "cache_collect needs processes to attach to: give -p PIDS");
    const char *bolt = pk_given(given, "-b");
    if (bolt && strcmp(bolt, "cycles") != 0 && pk_same_text(pk_given(given, "-m"), "dcache"))
        return pk_fail_usage(NULL, "cache_collect -b needs the events of the instruction caches; "
                                   "drop -m dcache, or use -b cycles");
    return NULL;
}

static int32_t translate(const pk_host *host, const pk_invocation *invocation)
{
    PK_AUTO(pk_translation_clear) pk_translation given = {0};
    pk_error *error = pk_syntax_parse(&SYNTAX, host, invocation->words, &given);
    if (!error && pk_given(&given, "--help")) {
        pk_print_usage(SYNTAX.command, USAGE, SUMMARY, EXAMPLE);
        pk_print_options("Options, as flags of cachemiss", SYNTAX.options);
        return 0;
    }
    if (error || (error = check(&given)))
        return pk_log_failure(host, error);
    pk_add_words(&given, "cachemiss", NULL);
    pk_finish_words(&SYNTAX, &given);
    return invocation->run(PK_ARRAY_OF(&given.words));
}

static const pk_command COMMAND = {
    .size = sizeof COMMAND, .usage = USAGE, .example = EXAMPLE, .translate = translate};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_COMMAND,
    .name = "cache-collect",
    .summary = SUMMARY,
    .command = &COMMAND,
};
