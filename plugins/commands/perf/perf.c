/*
 * Command `perf`: the host offers it each line that it cannot read, and it replaces perf's
 * spellings with profkit's. Run by name, it prints its tables.
 */
#include "scan.h"

#include "base/help.h"

#include <profkit/plugin.h>

#define USAGE "[COMMAND]"
#define SUMMARY "List what the options and commands of Linux perf stand for in profkit"
#define EXAMPLE "profkit perf record"

static const struct command *find_command(const char *name)
{
    PK_EACH_ROW (struct command, command, COMMANDS)
        if (strcmp(command->name, name) == 0)
            return command;
    return NULL;
}

static pk_error *advise_on_missing(const char *name)
{
    PK_EACH_ROW (struct missing_command, missing, MISSING_COMMANDS)
        if (strcmp(missing->name, name) == 0)
            return pk_fail_usage(NULL, "profkit has no `perf %s`: %s", name, missing->advice);
    return NULL;
}

static int32_t print_overview(void)
{
    pk_print_usage("perf", USAGE, SUMMARY, EXAMPLE);
    printf("\nThese take perf's options beside their own:");
    PK_EACH_ROW (struct command, command, COMMANDS)
        printf(" %s", command->name);
    puts(".\n\nIn place of perf's other commands:");
    PK_EACH_ROW (struct missing_command, missing, MISSING_COMMANDS)
        pk_help_entry(missing->name, missing->advice);
    return 0;
}

static bool is_shadowed(const struct command *command, int table, const char *name, pk_arena *arena)
{
    while (table--)
        if (pk_find_option(*command->tables[table], name, &(pk_nearest){.wanted = name}, arena))
            return true;
    return false;
}

/* One entry for each long name, with the letter before it. */
static int32_t print_options(const struct command *command)
{
    PK_AUTO(pk_arena_clear) pk_arena arena = {0};
    PK_AUTO_VECTOR PK_VECTOR(pk_tool_option) entries = {0};
    for (int i = 0; i < MOST_TABLES && command->tables[i]; i++) {
        PK_EACH_ROW (pk_tool_option, option, *command->tables[i]) {
            PK_AUTO_VECTOR pk_scratch term = {0};
            char *rest = pk_arena_text(&arena, option->names, strlen(option->names));
            for (const char *name; (name = strsep(&rest, ", "));) {
                if (*name && !is_shadowed(command, i, name, &arena))
                    pk_text_append(&term, "%s%s", term.count ? ", " : "", name);
                if (term.count && (!rest || pk_starts_with(name, "--"))) {
                    pk_push(&entries, *option)->names =
                        pk_arena_text(&arena, term.rows, term.count);
                    term.count = 0;
                }
            }
        }
    }
    printf("`profkit %s` takes these options of perf's, beside those that both spell alike.\n",
           command->name);
    pk_print_options("Options", PK_ARRAY_OF(&entries));
    return 0;
}

static int32_t explain(const pk_host *host, pk_array words)
{
    const char *name = words.count ? pk_array_text(words, 0) : "-h";
    if (*name == '-')
        return print_overview();
    const struct command *command = find_command(name);
    if (command && (words.count == 1 || !strcmp(pk_array_text(words, 1), "--help")))
        return print_options(command);
    return pk_log_failure(host, advise_on_missing(name)
                                    ?: pk_fail_usage(NULL,
                                                     "to run it, leave out the word perf: "
                                                     "profkit %s ...",
                                                     name));
}

static int32_t translate(const pk_host *host, const pk_invocation *invocation)
{
    if (!invocation->flag_kind)
        return explain(host, invocation->words);
    /* What is wrong with a line that it has translated is for the host to say. */
    static bool is_running;
    const char *name = pk_array_text(invocation->words, 0);
    const struct command *command = is_running ? NULL : find_command(name);
    if (!command)
        return pk_log_failure(host, advise_on_missing(name)) ?: PK_COMMAND_DECLINED;

    PK_AUTO(pk_translation_clear) pk_translation given = {0};
    pk_error *error = scan_line(host, invocation, command, &given);
    if (error)
        return pk_log_failure(host, error);
    if (given.arguments.count)
        pk_push(&given.words, "--");
    pk_append(&given.words, given.arguments.rows, given.arguments.count);
    is_running = true;
    int32_t status = invocation->run(PK_ARRAY_OF(&given.words));
    is_running = false;
    return status;
}

static const pk_command COMMAND = {.size = sizeof COMMAND, .translate = translate};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_COMMAND,
    .name = "perf",
    .summary = SUMMARY,
    .command = &COMMAND,
};
