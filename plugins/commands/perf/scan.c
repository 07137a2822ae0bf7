#include "scan.h"

struct scanner {
    const pk_invocation *invocation;
    const struct command *command;
    pk_translation *translation;
    uint32_t next;
    pk_texts notices;
    bool is_quiet;
    bool wants_help;
};

/* An option as it stands in the line. */
struct spelling {
    const char *name;   /* "-x" or "--name" */
    const char *joined; /* what follows in the same word; or NULL */
};

static const char *keep(struct scanner *scanner, char *text)
{
    PK_AUTO_FREE char *owned = text;
    return pk_arena_text(&scanner->translation->arena, owned, strlen(owned));
}

static const char *peek(const struct scanner *scanner)
{
    pk_array words = scanner->invocation->words;
    return scanner->next < words.count ? pk_array_text(words, scanner->next) : NULL;
}

static const char *pop(struct scanner *scanner)
{
    const char *word = peek(scanner);
    scanner->next += word != NULL;
    return word;
}

static bool is_long(const struct spelling *spelling)
{
    return spelling->name[1] == '-';
}

static const pk_tool_option *find(const struct scanner *scanner, const char *name)
{
    const pk_tool_option *option = NULL;
    for (int i = 0; i < MOST_TABLES && scanner->command->tables[i] && !option; i++)
        option = pk_find_option(*scanner->command->tables[i], name, &(pk_nearest){.wanted = name},
                                &scanner->translation->arena);
    return option;
}

/* Like the next, it leaves in `joined` only the letters that are still to be read. */
static void keep_ours(struct scanner *scanner, struct spelling *spelling, uint32_t kind)
{
    pk_texts *words = &scanner->translation->words;
    const char *name = spelling->name, *next = peek(scanner);
    scanner->is_quiet |= !strcmp(name, "-q") || !strcmp(name, "--quiet");
    scanner->wants_help |= !strcmp(name, "-h") || !strcmp(name, "--help");
    if (spelling->joined && (is_long(spelling) || kind != PK_FLAG_SWITCH)) {
        pk_push(words, keep(scanner, pk_format("%s%s%s", name, is_long(spelling) ? "=" : "",
                                               PK_TAKE(spelling->joined))));
        return;
    }
    pk_push(words, name);
    /* An unknown one may be an exporter's, whose -f the host has not understood yet. */
    if (next && (kind == PK_FLAG_WITH_VALUE || (kind == PK_FLAG_UNKNOWN && *next != '-')))
        pk_push(words, pop(scanner));
}

static bool is_claimed(const struct scanner *scanner, const struct spelling *spelling,
                       const pk_tool_option *option)
{
    return option->claims && option->claims(spelling->joined ?: peek(scanner) ?: "");
}

static pk_error *take_value(struct scanner *scanner, struct spelling *spelling, pk_option_use *use)
{
    const pk_tool_option *option = use->option;
    if (!option->value)
        return is_long(spelling) && spelling->joined ? pk_fail_usage(NULL, "it takes no value")
                                                     : NULL;
    if (spelling->joined)
        use->value = PK_TAKE(spelling->joined);
    else if (peek(scanner) && (!option->is_value_optional || is_claimed(scanner, spelling, option)))
        use->value = pop(scanner);
    else if (!option->is_value_optional && !option->refused)
        return pk_fail_usage(NULL, "it needs a value: %s", option->value);
    return NULL;
}

static pk_error *take_theirs(struct scanner *scanner, struct spelling *spelling,
                             const pk_tool_option *option)
{
    pk_translation *translation = scanner->translation;
    pk_option_use use = {option, ""};
    pk_error *error =
        take_value(scanner, spelling, &use) ?: pk_check_use(&use, &translation->arena);
    if (!error && option->convert)
        error = option->convert(translation, use.value);
    if (error)
        return pk_error_wrap(error, "perf %s %s", scanner->command->name, spelling->name);
    if (option->words)
        pk_add_words(translation, option->words, use.value);
    if (option->ignored)
        pk_push(&scanner->notices,
                keep(scanner, pk_format("perf %s %s is ignored: %s", scanner->command->name,
                                        spelling->name, option->ignored)));
    pk_push(&translation->uses, use);
    return NULL;
}

static pk_error *take(struct scanner *scanner, struct spelling *spelling)
{
    uint32_t kind = scanner->invocation->flag_kind(scanner->invocation, spelling->name);
    const pk_tool_option *option = find(scanner, spelling->name);
    if (option && (kind == PK_FLAG_UNKNOWN || is_claimed(scanner, spelling, option)))
        return take_theirs(scanner, spelling, option);
    keep_ours(scanner, spelling, kind);
    return NULL;
}

static pk_error *take_word(struct scanner *scanner, const char *word)
{
    if (word[1] == '-') {
        size_t length = strcspn(word, "=");
        return take(scanner,
                    &(struct spelling){pk_arena_text(&scanner->translation->arena, word, length),
                                       word[length] ? word + length + 1 : NULL});
    }
    pk_error *error = NULL;
    for (const char *letters = word + 1; letters && !error;) {
        struct spelling spelling = {keep(scanner, pk_format("-%c", *letters)),
                                    letters[1] ? letters + 1 : NULL};
        error = take(scanner, &spelling);
        letters = spelling.joined;
    }
    return error;
}

pk_error *scan_line(const pk_host *host, const pk_invocation *invocation,
                    const struct command *command, pk_translation *translation)
{
    struct scanner scanner = {invocation, command, translation, .next = 0};
    pk_push(&translation->words, pop(&scanner));
    pk_error *error = NULL;
    bool past_options = false;
    for (const char *word; !error && (word = pop(&scanner));) {
        if (!past_options && strcmp(word, "--") == 0) {
            past_options = true;
        } else if (!past_options && word[0] == '-' && word[1]) {
            error = take_word(&scanner, word);
        } else {
            pk_push(&translation->arguments, word);
            past_options |= command->launches;
        }
    }
    if (!error && command->complete && !scanner.wants_help)
        error = command->complete(host, translation);
    PK_EACH (notice, &scanner.notices)
        if (!error && !scanner.is_quiet)
            pk_log(host, PK_LOG_NOTICE, "%s", *notice);
    pk_vector_clear(&scanner.notices);
    return error;
}
