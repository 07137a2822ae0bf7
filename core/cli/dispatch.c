#include "cli/dispatch.h"

#include "cli/help.h"
#include "cli/plugin_command.h"
#include "config/yaml_file.h"
#include "live/signals.h"
#include "support/log.h"

static const struct command *const COMMANDS[] = {
    &RUN_COMMAND,    &CHECK_COMMAND, &PLUGINS_COMMAND,   &LIST_COMMAND,    &STAT_COMMAND,
    &RECORD_COMMAND, &TOP_COMMAND,   &CACHEMISS_COMMAND, &REPORT_COMMAND,  &ANNOTATE_COMMAND,
    &SCRIPT_COMMAND, &DIFF_COMMAND,  &DUMP_COMMAND,      &ARCHIVE_COMMAND, &CONTROL_COMMAND,
};

typedef PK_VECTOR(struct command) command_list;

static void list_commands(struct loader *loader, command_list *commands)
{
    PK_AUTO_VECTOR plugin_list plugins = {0};
    for (size_t i = 0; i < PK_COUNT_OF(COMMANDS); i++)
        pk_push(commands, *COMMANDS[i]);
    loader_list(loader, PK_COMMAND, &plugins);
    PK_EACH (plugin, &plugins)
        if ((*plugin)->command.usage || (*plugin)->command.execute)
            pk_push(commands, plugin_command(*plugin));
}

static pk_error *find_command(struct loader *loader, const char *name, struct command *found)
{
    for (size_t i = 0; i < PK_COUNT_OF(COMMANDS); i++) {
        if (strcmp(COMMANDS[i]->name, name) == 0) {
            *found = *COMMANDS[i];
            return NULL;
        }
    }
    const struct plugin *plugin = NULL;
    if (!strchr(name, '/'))
        pk_error_destroy(loader_find(loader, PK_COMMAND, name, &plugin));
    if (plugin) {
        *found = plugin_command(plugin);
        return NULL;
    }
    pk_nearest nearest = {.wanted = name};
    PK_AUTO_VECTOR command_list commands = {0};
    list_commands(loader, &commands);
    PK_EACH (command, &commands)
        pk_nearest_offer(&nearest, command->name);
    PK_AUTO_VECTOR pk_scratch scratch = {0};
    return pk_fail_usage(NULL, "there is no command '%s'%s", name,
                         suggestion(&nearest, "`profkit --help` lists them", &scratch));
}

static pk_error *set_up_log(const struct invocation *invocation)
{
    log_set_level(setting_integer(&invocation->common, "quiet")
                      ? PK_LOG_WARNING
                      : PK_LOG_HINT + (uint32_t)invocation->verbosity);
    const char *path = setting_text(&invocation->common, "log");
    return path ? log_open_file(path) : NULL;
}

static bool reads_standard_input(const struct plan *plan)
{
    PK_EACH (collector, &plan->collectors)
        PK_EACH_ROW (const char *, input, setting_list(&collector->settings, "inputs"))
            if (strcmp(*input, "-") == 0)
                return true;
    return false;
}

/* Warns if -o names a file of some format, but -f is missing. */
static void advise_on_format(const struct invocation *invocation, const struct plan *plan)
{
    if (!options_find(invocation->command->options, "format") ||
        invocation_known(invocation, "format"))
        return;
    const struct stage *text = plan->exporters.rows;
    const char *suffix = strrchr(pk_base_name(text->output), '.');
    if (!suffix || pk_same_text(suffix, text->plugin->exporter.suffix))
        return;
    PK_AUTO_VECTOR plugin_list exporters = {0};
    loader_list(invocation->loader, PK_EXPORTER, &exporters);
    PK_EACH (plugin, &exporters) {
        if ((*plugin)->exporter.suffix && pk_ends_with(text->output, (*plugin)->exporter.suffix)) {
            log_write(PK_LOG_WARNING, "%s gets the %s report; did you mean to add -f %s?",
                      text->output, text->plugin->about.name, (*plugin)->about.name);
            return;
        }
    }
}

/* The command `remote` takes the link and the output, and then the words of `record`. */
static int record_remotely(const struct invocation *invocation, const struct plan *plan)
{
    if (invocation_known(invocation, "backtrack"))
        return exit_status_of(fail_at("--backtrack", "its files would stay there; drop --remote"));
    PK_AUTO_VECTOR pk_texts words = {0};
    pk_push(&words, "remote");
    pk_push(&words, invocation_known(invocation, "remote"));
    pk_push(&words, plan->exporters.rows[0].output);
    for (char **word = invocation->words; *pk_push(&words, *word);)
        word++;
    return dispatch((char **)words.rows);
}

static int execute(struct invocation *invocation)
{
    const struct command *command = invocation->command;
    bool print = setting_integer(&invocation->common, "print-pipeline");
    if (command->execute && !print)
        return command->execute(invocation);
    if (!command->compose)
        return exit_status_of(pk_fail_usage(NULL, "%s has no pipeline to print", command->name));

    PK_AUTO(plan_deinit) struct plan plan;
    pk_error *error = plan_build(&plan, &invocation->document, invocation->loader);
    if (error || print)
        return exit_status_of(error ? error : yaml_print(invocation->document.root, stdout));
    if (invocation_known(invocation, "remote"))
        return record_remotely(invocation, &plan);
    advise_on_format(invocation, &plan);
    /* Ctrl-C reaches the recorder at the other end of the pipe too, and it will finish. */
    if (reads_standard_input(&plan))
        signals_set_mode(SIGNALS_FINISH);
    return run_plan(&plan, false);
}

/* `words` begin with its name. */
static int run_command(struct loader *loader, char **words)
{
    struct command command = {0};
    pk_error *error = find_command(loader, words[0], &command);
    int status = plugin_command_translate(command.plugin, words + 1);
    if (status != PK_COMMAND_DECLINED)
        return status;
    PK_AUTO(invocation_deinit) struct invocation invocation = {.loader = loader};
    if (!error)
        error = invocation_parse(&invocation, &command, loader, words + 1);
    if ((error || invocation.may_be_perfs) &&
        (status = plugin_command_offer_to_perf(&invocation, words)) != PK_COMMAND_DECLINED) {
        pk_error_destroy(error);
        return status;
    }
    if (error)
        return exit_status_of(error);
    if (invocation_wants_help(&invocation)) {
        help_command(&invocation);
        return EXIT_OK;
    }
    error = set_up_log(&invocation);
    return error ? exit_status_of(error) : execute(&invocation);
}

static bool is_log_flag(const char *word)
{
    return !strcmp(word, "-v") || !strcmp(word, "-vv") || !strcmp(word, "-q");
}

int dispatch(char **words)
{
    /* These may come before the command too. */
    while (words[0] && words[1] && is_log_flag(words[0]) && *words[1] != '-') {
        char *flag = words[0];
        words[0] = words[1];
        words[1] = flag;
    }
    const char *first = words[0];
    if (first &&
        (!strcmp(first, "--version") || !strcmp(first, "-V") || !strcmp(first, "version"))) {
        printf("profkit %s (plugin ABI %d)\n", PROFKIT_VERSION, PK_ABI);
        return EXIT_OK;
    }
    PK_AUTO(loader_deinit) struct loader loader;
    loader_init(&loader);
    if (first && strcmp(first, "--help") != 0 && strcmp(first, "-h") != 0 &&
        strcmp(first, "help") != 0)
        return run_command(&loader, words);
    if (first && words[1])
        return run_command(&loader, (char *[]){words[1], "--help", NULL});
    PK_AUTO_VECTOR command_list commands = {0};
    list_commands(&loader, &commands);
    help_overview(PK_ARRAY_OF(&commands), first ? stdout : stderr);
    return first ? EXIT_OK : EXIT_USAGE;
}
