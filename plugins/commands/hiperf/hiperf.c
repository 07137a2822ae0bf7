/* Command `hiperf`: the command lines of OpenHarmony's hiperf, as profkit's own. */
#include "commands.h"
#include "control.h"
#include "options.h"
#include "pipes.h"

#include <profkit/plugin.h>

#define USAGE "list|stat|record|dump|report [OPTIONS] [COMMAND...]"
#define SUMMARY "Take the command lines of hiperf, with its own letters and defaults"
#define EXAMPLE "profkit hiperf record -d 3 -s dwarf -p 4711"

static const struct command *find_command(const char *name)
{
    PK_EACH_ROW (struct command, command, COMMANDS)
        if (strcmp(command->name, name) == 0)
            return command;
    return NULL;
}

static int32_t print_help(const struct command *only)
{
    pk_print_usage("hiperf", USAGE, SUMMARY, EXAMPLE);
    PK_EACH_ROW (struct command, command, COMMANDS)
        if ((!only || only == command) && command->syntax->options.count)
            pk_print_options(command->syntax->tool, command->syntax->options);
    pk_print_options("Every command of hiperf", LIST_SYNTAX.shared);
    return 0;
}

/* Options of the log may come before the command. Returns where that is; or the count. */
static uint32_t find_name(pk_array words)
{
    uint32_t at = 0;
    for (; at < words.count; at++) {
        const char *word = pk_array_text(words, at);
        if (strcmp(word, "--logpath") == 0 || strcmp(word, "--logtag") == 0)
            at++;
        else if (*word != '-' && strcmp(word, "help") != 0)
            return at;
    }
    return words.count;
}

static int32_t print_pipeline(const pk_invocation *invocation, const pk_texts *words)
{
    PK_AUTO_VECTOR pk_texts printing = {0};
    pk_push(&printing, words->rows[0]);
    pk_push(&printing, "--print-pipeline");
    pk_append(&printing, words->rows + 1, words->count - 1);
    int32_t status = invocation->run(PK_ARRAY_OF(&printing));
    fflush(stdout);
    return status;
}

static int32_t run(const pk_host *host, const pk_invocation *invocation, const char *command,
                   const pk_translation *given)
{
    if (pk_given(given, "--print-pipeline"))
        return invocation->run(PK_ARRAY_OF(&given->words));
    int32_t status =
        pk_given(given, "--dumpoptions") ? print_pipeline(invocation, &given->words) : 0;
    if (status)
        return status;
    if (pk_given(given, "--control"))
        return control_obey(host, invocation, command, given);
    if (pk_given(given, "--pipe_input"))
        return pipes_serve(host, invocation, given);
    status = invocation->run(PK_ARRAY_OF(&given->words));
    const char *report[] = {"report", "--call-stack", "--inputs", recording_path(given)};
    return status || !pk_given(given, "--report") ? status
                                                  : invocation->run((pk_array)PK_ARRAY(report));
}

static int32_t translate(const pk_host *host, const pk_invocation *invocation)
{
    uint32_t at = find_name(invocation->words);
    PK_AUTO_VECTOR pk_texts rest = {0};
    for (uint32_t i = 0; i < invocation->words.count; i++) {
        const char *word = pk_array_text(invocation->words, i);
        if (i != at)
            pk_push(&rest, i < at && strcmp(word, "help") == 0 ? "--help" : word);
    }
    const char *name = at < invocation->words.count ? pk_array_text(invocation->words, at) : NULL;
    const struct command *command = name ? find_command(name) : NULL;
    pk_syntax of_none = {"hiperf", "hiperf", .shared = LIST_SYNTAX.shared};
    PK_AUTO(pk_translation_clear) pk_translation given = {0};
    pk_error *error =
        pk_syntax_parse(command ? command->syntax : &of_none, host, PK_ARRAY_OF(&rest), &given);
    if (name && !command) {
        pk_error_destroy(error);
        error = pk_fail_usage(NULL, "hiperf has no command '%s'; usage: hiperf " USAGE, name);
    }
    if (!error && pk_given(&given, "--help"))
        return print_help(command);
    if (!command)
        return pk_log_failure(host, error ?: pk_fail_usage(NULL, "usage: hiperf " USAGE));
    if (error || (error = command->begin_words(&given)))
        return pk_log_failure(host, error);
    pk_finish_words(command->syntax, &given);
    return run(host, invocation, command->name, &given);
}

static const pk_command COMMAND = {
    .size = sizeof COMMAND, .usage = USAGE, .example = EXAMPLE, .translate = translate};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_COMMAND,
    .name = "hiperf",
    .summary = SUMMARY,
    .command = &COMMAND,
};
