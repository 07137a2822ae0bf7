#include "cli/help.h"
#include "config/yaml_file.h"
#include "support/log.h"
#include "support/signals.h"

#include <errno.h>
#include <fcntl.h>

static const struct command *const COMMANDS[] = {
    &RUN_COMMAND,     &CHECK_COMMAND,     &PLUGINS_COMMAND, &LIST_COMMAND, &STAT_COMMAND,
    &RECORD_COMMAND,  &CACHEMISS_COMMAND, &REPORT_COMMAND,  &DIFF_COMMAND, &DUMP_COMMAND,
    &ARCHIVE_COMMAND, &DAEMON_COMMAND,    &CONTROL_COMMAND,
};

static pk_error *find_command(const char *name, const struct command **command)
{
    pk_nearest nearest = {.wanted = name};
    for (size_t i = 0; i < PK_COUNT_OF(COMMANDS); i++) {
        *command = COMMANDS[i];
        if (strcmp((*command)->name, name) == 0)
            return NULL;
        pk_nearest_offer(&nearest, (*command)->name);
    }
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
    advise_on_format(invocation, &plan);
    /* Ctrl-C reaches the recorder at the other end of the pipe too, and it will finish. */
    if (reads_standard_input(&plan))
        signals_set_mode(SIGNALS_FINISH);
    return run_plan(&plan, &RUN_OPTIONS);
}

static int run_command(const char *name, char **words)
{
    const struct command *command;
    pk_error *error = find_command(name, &command);
    if (error)
        return exit_status_of(error);
    PK_AUTO(loader_deinit) struct loader loader;
    loader_init(&loader);
    PK_AUTO(invocation_deinit) struct invocation invocation;
    if ((error = invocation_parse(&invocation, command, &loader, words)))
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

static int dispatch(char **words)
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
    if (first && strcmp(first, "--help") != 0 && strcmp(first, "-h") != 0 &&
        strcmp(first, "help") != 0)
        return run_command(first, words + 1);
    if (first && words[1])
        return run_command(words[1], (char *[]){"--help", NULL});
    help_overview((pk_array)PK_ARRAY(COMMANDS), first ? stdout : stderr);
    return first ? EXIT_OK : EXIT_USAGE;
}

int main(int argc, char **argv)
{
    /* Otherwise the first files to be opened would stand in for closed standard streams. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) != fd)
            return EXIT_FAILED;
    signals_install();
    int status = dispatch(argv + PK_MIN(argc, 1));
    if (fflush(stdout) != 0 && errno != EPIPE && !status)
        return exit_status_of(pk_fail_errno(errno, "cannot write to standard output"));
    return status;
}
