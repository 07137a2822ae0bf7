/* The commands that are one collector and one exporter on this machine: list, stat and record. */
#include "cli/compose.h"
#include "cli/editing.h"
#include "cli/flags.h"
#include "support/log.h"

static const pk_option WITH_FORMAT[] = {FORMAT_OPTION("text")};

static pk_error *compose_list(struct invocation *invocation)
{
    compose_no_symbolizers(invocation);
    pk_error *error = compose_collector(invocation, "list");
    return error ? error : compose_exporter(invocation, NULL);
}

static pk_error *complete_list(struct invocation *invocation)
{
    const pk_texts *arguments = &invocation->arguments;
    const pk_option *categories = flags_find(invocation, "--category")->option;
    for (uint32_t i = 0; i < arguments->count; i++) {
        bool category =
            i == 0 && (arguments->count == 2 || value_is_valid(categories, arguments->rows[0]));
        edit_set(&invocation->document, composed_entry(invocation, PK_COLLECTOR),
                 category ? "category" : "pattern", arguments->rows[i], "profkit list");
    }
    return NULL;
}

const struct command LIST_COMMAND = {
    .name = "list",
    .usage = "[hw|sw|cache|tp|raw|metric] [PATTERN]",
    .summary = "List events and metrics, and which of them open here",
    .example = "profkit list cache",
    .most_arguments = 2,
    .options = PK_ARRAY(WITH_FORMAT),
    .compose = compose_list,
    .complete = complete_list,
};

static pk_error *compose_stat(struct invocation *invocation)
{
    compose_no_symbolizers(invocation);
    pk_error *error = compose_collector(invocation, "count");
    compose_in_milliseconds(invocation, "interval");
    compose_alias(invocation, "per", "per-thread", 0, "thread");
    compose_alias(invocation, "per", "per-process", 0, "process");
    compose_alias(invocation, "per", "per-cpu", 'A', "cpu");
    compose_target(invocation);
    return error ? error : compose_exporter(invocation, NULL);
}

const struct command STAT_COMMAND = {
    .name = "stat",
    .usage = "[-e EVENTS] [-I MS] [-f FORMAT] [-o FILE] TARGET",
    .summary = "Count events",
    .example = "profkit stat -e task-clock,page-faults -- make",
    .launches = true,
    .options = PK_ARRAY(WITH_FORMAT),
    .compose = compose_stat,
};

static const pk_option RECORD_OPTIONS[] = {
    {.name = "call-graph",
     .type = PK_OPTION_TEXT,
     .help = "How to take stacks: dwarf, dwarf,BYTES, fp or none"},
    {.name = "backtrack",
     .type = PK_OPTION_DURATION,
     .help = "Keep only this much of the past, and save it on SIGUSR2 or `control SOCKET output`"},
    {.name = "remote",
     .type = PK_OPTION_TEXT,
     .help = "Record where this command gives a shell, such as 'ssh HOST', and fetch the result"},
};

static pk_error *compose_record(struct invocation *invocation)
{
    pk_error *error = compose_collector(invocation, "sample");
    compose_alias(invocation, "stacks", NULL, 'g', "dwarf");
    compose_target(invocation);
    compose_symbol_flags(invocation);
    return error ? error
                 : compose_exporter(invocation, invocation_known(invocation, "backtrack")
                                                    ? "backtrack"
                                                    : "perfdata");
}

static pk_error *complete_record(struct invocation *invocation)
{
    const char *window = setting_text(&invocation->settings, "backtrack");
    if (window)
        edit_set(&invocation->document, composed_entry(invocation, PK_EXPORTER), "window", window,
                 "--backtrack");
    const char *given = setting_text(&invocation->settings, "call-graph");
    if (!given)
        return NULL;
    struct node *sample = composed_entry(invocation, PK_COLLECTOR);
    PK_AUTO_FREE char *method = pk_strdup(given);
    char *size = strchr(method, ',');
    if (size) {
        *size++ = '\0';
        edit_set(&invocation->document, sample, "stack-size", size, "--call-graph");
    }
    if (size && strcmp(method, "fp") == 0)
        log_write(PK_LOG_WARNING, "--call-graph fp sets no depth; use `script --max-stack N`");
    edit_set(&invocation->document, sample, "stacks", method, "--call-graph");
    return NULL;
}

const struct command RECORD_COMMAND = {
    .name = "record",
    .usage = "[-e EVENTS] [-F HZ | -c PERIOD] [-g | --call-graph dwarf|fp|none] [--offcpu] "
             "[-b | -j FILTER] [-o FILE] TARGET",
    .summary = "Sample a target into a perf.data file",
    .example = "profkit record -- ./server --port 8080",
    .launches = true,
    .options = PK_ARRAY(RECORD_OPTIONS),
    .compose = compose_record,
    .complete = complete_record,
};
