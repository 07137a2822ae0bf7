#include "cli/help.h"

#include "cli/flags.h"

void help_overview(pk_array commands, FILE *stream)
{
    fputs("profkit, a plugin-based profiler for Linux\n\nusage: profkit COMMAND [FLAGS]\n\n",
          stream);
    PK_EACH_ROW (struct command, command, commands)
        fprintf(stream, "  %-15s%s\n", command->name, command->summary);
    fputs("\n`profkit COMMAND --help` lists a command's flags, and `profkit --version` the "
          "version.\n",
          stream);
}

static const char *value_name(const pk_option *option)
{
    static const char *const names[] = {
        [PK_OPTION_BOOL] = "true|false", [PK_OPTION_INTEGER] = "N",     [PK_OPTION_REAL] = "NUMBER",
        [PK_OPTION_DURATION] = "TIME",   [PK_OPTION_SIZE] = "SIZE",     [PK_OPTION_TEXT] = "TEXT",
        [PK_OPTION_LIST] = "LIST",       [PK_OPTION_TEXTS] = "TEXT...",
    };
    return names[option->type];
}

static void print_option(const char *term, const pk_option *option, const char *bare_unit)
{
    PK_AUTO_VECTOR pk_scratch text = {0};
    pk_text_append(&text, "%s.", option->help ? option->help : "Not described");
    if (option->choices) {
        pk_text_append(&text, " %s of: ", option_is_list(option) ? "Any" : "One");
        for (const char *next = option->choices; *next; next++)
            pk_text_append(&text, "%.*s", *next == '|' ? 2 : 1, *next == '|' ? ", " : next);
        pk_text_append(&text, ".");
    }
    if (bare_unit)
        pk_text_append(&text, " A bare number is in %s.", bare_unit);
    if (*option_range(option).text)
        pk_text_append(&text, " Range: %s.", option_range(option).text);
    if (option->default_value)
        pk_text_append(&text, " Default: %s", option->default_value);
    pk_help_entry(term, text.rows);
}

void help_options(pk_array options)
{
    PK_EACH_ROW (pk_option, option, options) {
        PK_AUTO_FREE char *term = pk_format("%s: %s", option->name, value_name(option));
        print_option(term, option, NULL);
    }
}

static void print_flag(const struct flag *flag)
{
    const pk_option *option = flag->option;
    bool on_by_default =
        option->type == PK_OPTION_BOOL && pk_same_text(option->default_value, "true");
    PK_AUTO_VECTOR pk_scratch term = {0};
    if (flag->letter)
        pk_text_append(&term, "-%c%s", flag->letter, flag->name ? ", " : "");
    if (flag->name)
        pk_text_append(&term, "%s--%s%s", flag->letter ? "" : "    ", on_by_default ? "[no-]" : "",
                       flag->name);
    if (flag_takes_value(flag))
        pk_text_append(&term, " %s", value_name(option));
    if (flag->implied) {
        PK_AUTO_FREE char *text = pk_format("The same as --%s %s.", option->name, flag->implied);
        pk_help_entry(term.rows, text);
    } else {
        print_option(term.rows, option, flag->bare_unit);
    }
}

static void print_group(const struct invocation *invocation, const char *heading)
{
    printf("\n%s:\n", heading);
    PK_EACH (flag, &invocation->flags)
        if (pk_same_text(flag->heading, heading))
            print_flag(flag);
}

static bool begins_group(const struct invocation *invocation, const struct flag *flag)
{
    for (const struct flag *earlier = invocation->flags.rows; earlier != flag; earlier++)
        if (pk_same_text(earlier->heading, flag->heading))
            return false;
    return true;
}

void help_command(const struct invocation *invocation)
{
    const struct command *command = invocation->command;
    pk_help_wrap(command->usage, (size_t)printf("usage: profkit %s ", command->name));
    if (strstr(command->usage, "TARGET"))
        puts("TARGET = [-d TIME] [-C CPUS] (-p PIDS | -t TIDS | --name NAME | -G CGROUP | -a | -- "
             "COMMAND...)");
    printf("\n%s. For example:\n\n    %s\n", command->summary, command->example);

    const char *common = flags_find(invocation, "--help")->heading;
    PK_EACH (flag, &invocation->flags)
        if (flag->heading != common && begins_group(invocation, flag))
            print_group(invocation, flag->heading);
    print_group(invocation, common);
}
