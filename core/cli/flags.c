#include "cli/flags.h"

#include "cli/editing.h"

struct parser {
    struct invocation *invocation;
    char **next;
    bool lenient;
};

static const struct flag *with_name(const struct invocation *invocation, const char *name)
{
    PK_EACH (flag, &invocation->flags)
        if (flag->name && same_key(flag->name, name))
            return flag;
    return NULL;
}

static const struct flag *with_letter(const struct invocation *invocation, uint32_t letter)
{
    PK_EACH (flag, &invocation->flags)
        if (flag->letter == letter)
            return flag;
    return NULL;
}

const struct flag *flags_find(const struct invocation *invocation, const char *spelling)
{
    if (spelling[1] != '-')
        return with_letter(invocation, (unsigned char)spelling[1]);
    const char *name = spelling + strlen("--");
    const struct flag *flag = with_name(invocation, name);
    if (flag)
        return flag;
    flag = pk_starts_with(name, "no-") ? with_name(invocation, name + strlen("no-")) : NULL;
    if (flag && flag->option->type == PK_OPTION_BOOL)
        return flag;
    /* One of a list: --pid for --pids. */
    PK_AUTO_FREE char *plural = pk_format("%s%s", name, pk_ends_with(name, "ss") ? "es" : "s");
    flag = with_name(invocation, plural);
    return flag && option_is_list(flag->option) ? flag : NULL;
}

void flags_add(struct invocation *invocation, struct flag flag)
{
    const char *reserved = invocation->command->perfs_letters ?: "";
    if (flag.name && with_name(invocation, flag.name))
        flag.name = NULL;
    if (strchr(reserved, (int)flag.letter) || with_letter(invocation, flag.letter))
        flag.letter = 0;
    if (flag.option && (flag.name || flag.letter))
        pk_push(&invocation->flags, flag);
}

void flags_offer(struct invocation *invocation, const char *heading, pk_array options,
                 struct node *section)
{
    PK_EACH_ROW (pk_option, option, options)
        flags_add(invocation, (struct flag){option->name, option->letter, option, NULL, section,
                                            heading, NULL});
}

static pk_error *take(struct parser *parser, const struct flag *flag, const char *spelling,
                      const char *value)
{
    if (!value && flag_takes_value(flag)) {
        if (!*parser->next)
            return pk_fail_usage(NULL, "%s needs a value", spelling);
        value = *parser->next++;
    }
    if (!value)
        value = flag->implied ? flag->implied : "true";
    if (strcmp(flag->option->name, "verbose") == 0 && !parser->lenient)
        parser->invocation->verbosity++;
    bool is_bare = flag->bare_unit && *value && !value[strspn(value, "0123456789.")];
    PK_AUTO_FREE char *text = pk_format("%s%s", value, is_bare ? flag->bare_unit : "");
    /* A letter that takes no value with perf has swallowed the next word, or the value is perf's.
     */
    parser->invocation->may_be_perfs |=
        !parser->lenient && ((text[0] == '-' && text[1]) || !value_is_valid(flag->option, text));
    struct document *document = &parser->invocation->document;
    if (option_is_list(flag->option))
        edit_append(document, flag->section, flag->option->name, text, spelling);
    else
        edit_set(document, flag->section, flag->option->name, text, spelling);
    return NULL;
}

static pk_error *unknown(struct parser *parser, const char *spelling, bool has_value)
{
    const struct invocation *invocation = parser->invocation;
    if (parser->lenient) {
        if (!has_value && *parser->next && **parser->next != '-')
            parser->next++;
        return NULL;
    }
    pk_nearest nearest = {.wanted = spelling + strspn(spelling, "-")};
    PK_EACH (flag, &invocation->flags)
        if (flag->name && spelling[1] == '-')
            pk_nearest_offer(&nearest, flag->name);
    const char *command = invocation->command->name;
    if (nearest.best)
        return pk_fail_usage(NULL, "%s has no flag %s; did you mean --%s?", command, spelling,
                             nearest.best);
    return pk_fail_usage(NULL, "%s has no flag %s; see `profkit %s --help`", command, spelling,
                         command);
}

static pk_error *parse_long(struct parser *parser, const char *word)
{
    PK_AUTO_FREE char *spelling = pk_strdup(word);
    char *value = strchr(spelling, '=');
    if (value)
        *value++ = '\0';
    const struct flag *flag = flags_find(parser->invocation, spelling);
    bool is_negated = flag && flag->option->type == PK_OPTION_BOOL &&
                      !same_key(flag->name, spelling + strlen("--"));
    if (!flag || (is_negated && value))
        return unknown(parser, spelling, value != NULL);
    return take(parser, flag, spelling, is_negated ? "false" : value);
}

static pk_error *parse_letters(struct parser *parser, const char *letters)
{
    pk_error *error = NULL;
    for (; *letters && !error; letters++) {
        const char spelling[] = {'-', *letters, '\0'};
        const struct flag *flag = flags_find(parser->invocation, spelling);
        if (!flag)
            return unknown(parser, spelling, letters[1]);
        if (flag_takes_value(flag))
            return take(parser, flag, spelling, letters[1] ? letters + 1 : NULL);
        error = take(parser, flag, spelling, NULL);
    }
    return error;
}

pk_error *flags_parse(struct invocation *invocation, char **words, bool lenient)
{
    const struct command *command = invocation->command;
    struct parser parser = {invocation, words, lenient};
    invocation->arguments.count = invocation->program.count = 0;
    pk_error *error = NULL;
    for (bool past_flags = false; *parser.next && !error;) {
        const char *word = *parser.next++;
        if (!past_flags && strcmp(word, "--") == 0) {
            past_flags = true;
        } else if (!past_flags && word[0] == '-' && word[1]) {
            error = word[1] == '-' ? parse_long(&parser, word) : parse_letters(&parser, word + 1);
        } else if (command->launches && invocation->arguments.count == command->most_arguments) {
            pk_push(&invocation->program, word);
            past_flags = true;
        } else {
            pk_push(&invocation->arguments, word);
        }
    }
    return error;
}
