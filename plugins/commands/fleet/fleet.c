/* Command `fleet`: questions about a fleet's database as a whole, and its upkeep. */
#include "verbs.h"

#include "base/help.h"

#include <profkit/plugin.h>

#define USAGE "labels|cost|create|expire URL ..."
#define SUMMARY "List a fleet's labels, follow a function's cost, and look after the database"
#define EXAMPLE \
    "profkit fleet cost 'clickhouse://localhost:8123/profiles?service=web' parse --by version"

/* clang-format off */
static const pk_tool_option QUESTION[] = {
    {"--since", "DATE", .help = "Only recordings begun at or after this UTC date"},
    {"--until", "DATE", .help = "Only recordings begun up to and including this UTC date"},
    {"-f, --format", "FORMAT", .choices = "text|json", .help = "How to print the rows"},
};
static const pk_tool_option COST[] = {
    {"--by", "KEY", .help = "What tells rows apart: hour, which is the default, day, or a label"},
    {"--event", "NAME", .help = "The event to weigh; by default the first with samples"},
};
static const pk_tool_option CREATE[] = {
    {"--cluster", "NAME", .help = "Make sharded and replicated tables on this cluster"},
    {"--print", .help = "Print the statements, and send nothing"},
};
static const pk_tool_option EXPIRE[] = {
    {"--keep", "DAYS", .help = "Keep today and this many days before it, as in 30d"},
};

static const struct verb {
    const char *name;
    const char *arguments;
    const char *summary;
    uint32_t least_arguments;
    pk_syntax syntax;
    pk_error *(*run)(struct request *request);
} VERBS[] = {
    {"labels", "URL [LABEL]", "List the labels and hosts, or all values of one label or property.", 1,
     {"fleet labels", "fleet", .shared = PK_ARRAY(QUESTION), .most_arguments = 2}, list_labels},
    {"cost", "URL FUNCTION", "Show what a function costs over time, or for each value of a label.", 2,
     {"fleet cost", "fleet", PK_ARRAY(COST), PK_ARRAY(QUESTION), .most_arguments = 2}, show_cost},
    {"create", "URL", "Make the database. On a single server, the first push does that too.", 1,
     {"fleet create", "fleet", PK_ARRAY(CREATE), .most_arguments = 1}, create_database},
    {"expire", "URL", "Remove old recordings, and the stacks that only they had.", 1,
     {"fleet expire", "fleet", PK_ARRAY(EXPIRE), .most_arguments = 1}, expire_recordings},
};
/* clang-format on */

static int32_t print_help(void)
{
    pk_print_usage("fleet", USAGE, SUMMARY, EXAMPLE);
    printf("\nVerbs:\n");
    for (const struct verb *verb = VERBS; verb < VERBS + PK_COUNT_OF(VERBS); verb++) {
        PK_AUTO_FREE char *term = pk_format("%s %s", verb->name, verb->arguments);
        pk_help_entry(term, verb->summary);
    }
    pk_print_options("Options of labels and cost", (pk_array)PK_ARRAY(QUESTION));
    for (const struct verb *verb = VERBS; verb < VERBS + PK_COUNT_OF(VERBS); verb++) {
        PK_AUTO_FREE char *heading = pk_format("Options of %s", verb->name);
        if (verb->syntax.options.count)
            pk_print_options(heading, verb->syntax.options);
    }
    return 0;
}

static pk_error *run(const pk_host *host, const struct verb *verb, const pk_translation *given)
{
    if (given->arguments.count < verb->least_arguments)
        return pk_fail_usage(NULL, "an argument is missing; usage: profkit fleet %s %s", verb->name,
                             verb->arguments);
    if (pk_given(given, "--print-pipeline") || pk_given(given, "--set"))
        return pk_fail_usage(NULL, "fleet has no pipeline to print or to change");
    struct request request = {host, .given = given,
                              .argument =
                                  given->arguments.count > 1 ? given->arguments.rows[1] : NULL,
                              .wants_json = pk_same_text(pk_given(given, "-f"), "json")};
    pk_fleet_url *url = &request.fleet.url;
    pk_error *error = pk_fleet_open(&request.fleet, given->arguments.rows[0]);
    if (!error && url->has_query && !verb->syntax.shared.count)
        error = pk_fail_usage(NULL,
                              "fleet %s acts on the whole database; take the ? and what "
                              "follows it off the URL",
                              verb->name);
    if (!error && !(error = pk_period_narrow(&url->period, pk_given(given, "--since"),
                                             pk_given(given, "--until"))))
        error = pk_error_wrap(verb->run(&request), "%s", url->base);
    pk_fleet_close(&request.fleet);
    return error;
}

static int32_t translate(const pk_host *host, const pk_invocation *invocation)
{
    pk_array words = invocation->words;
    const char *name = words.count ? pk_array_text(words, 0) : "";
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0)
        return print_help();
    const struct verb *verb = NULL;
    for (size_t i = 0; i < PK_COUNT_OF(VERBS); i++)
        verb = strcmp(name, VERBS[i].name) == 0 ? &VERBS[i] : verb;
    if (!verb)
        return pk_log_failure(host, pk_fail_usage(NULL, "usage: profkit fleet " USAGE));
    PK_AUTO(pk_translation_clear) pk_translation given = {0};
    pk_array rest = {pk_array_row(words, 1), words.count - 1, words.stride};
    pk_error *error = pk_syntax_parse(&verb->syntax, host, rest, &given);
    if (!error && pk_given(&given, "--help"))
        return print_help();
    return pk_log_failure(host, error ? error : run(host, verb, &given));
}

static const pk_command COMMAND = {
    .size = sizeof COMMAND, .usage = USAGE, .example = EXAMPLE, .translate = translate};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_COMMAND,
    .name = "fleet",
    .summary = SUMMARY,
    .command = &COMMAND,
};
