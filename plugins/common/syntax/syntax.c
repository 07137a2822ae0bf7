#include "syntax/syntax.h"

static const pk_tool_option ALWAYS[] = {
    {.names = "--help, -h"},
    {.names = "--set", .value = "TEXT", .words = "--set {}"},
    {.names = "--print-pipeline", .words = "--print-pipeline"},
};

const pk_tool_option *pk_find_option(pk_array options, const char *name, pk_nearest *nearest,
                                     pk_arena *arena)
{
    PK_EACH_ROW (pk_tool_option, option, options) {
        char *names = pk_arena_text(arena, option->names, strlen(option->names));
        for (const char *own; (own = strsep(&names, ", "));) {
            if (strcmp(own, name) == 0)
                return option;
            if (pk_starts_with(own, "--"))
                pk_nearest_offer(nearest, own);
        }
    }
    return NULL;
}

static pk_error *find(const pk_syntax *syntax, const char *name, pk_arena *arena,
                      const pk_tool_option **option)
{
    pk_nearest nearest = {.wanted = name};
    *option = pk_find_option(syntax->options, name, &nearest, arena)
                  ?: pk_find_option(syntax->shared, name, &nearest, arena)
                         ?: pk_find_option((pk_array)PK_ARRAY(ALWAYS), name, &nearest, arena);
    if (*option)
        return NULL;
    if (nearest.best && name[1] == '-')
        return pk_fail_usage(NULL, "%s has no option %s; did you mean %s?", syntax->tool, name,
                             nearest.best);
    return pk_fail_usage(NULL, "%s has no option %s; `profkit %s --help` lists that tool's options",
                         syntax->tool, name, syntax->command);
}

/* Replaces the value with profkit's name for it. */
static pk_error *choose(pk_option_use *use, pk_arena *arena)
{
    PK_AUTO_VECTOR pk_scratch known = {0};
    char *choices = pk_arena_text(arena, use->option->choices, strlen(use->option->choices));
    for (char *ours; (ours = strsep(&choices, "|"));) {
        const char *theirs = strsep(&ours, "=");
        if (strcmp(theirs, use->value) == 0) {
            use->value = ours ? ours : theirs;
            return NULL;
        }
        pk_text_append(&known, "%s%s", known.count ? ", " : "", theirs);
    }
    return pk_fail_usage(NULL, "'%s' is not one of %s", use->value, known.rows);
}

pk_error *pk_check_use(pk_option_use *use, pk_arena *arena)
{
    const pk_tool_option *option = use->option;
    if (option->refused)
        return pk_fail_usage(NULL, "%s", option->refused);
    if (option->choices)
        return choose(use, arena);
    if (option->maximum <= 0)
        return NULL;
    char *end;
    double number = strtod(use->value, &end);
    if (*end || end == use->value || !(number >= option->minimum && number <= option->maximum))
        return pk_fail_usage(NULL, "'%s' is not a number from %g to %g", use->value,
                             option->minimum, option->maximum);
    return NULL;
}

/* Reads the option at `*next`, whose value may be joined to it as getopt allows. */
static pk_error *take_option(const pk_syntax *syntax, const pk_host *host, pk_array words,
                             uint32_t *next, pk_translation *translation)
{
    const char *word = pk_array_text(words, (*next)++);
    size_t length = word[1] == '-' ? strcspn(word, "=") : strlen("-x");
    const char *name = pk_arena_text(&translation->arena, word, length);
    pk_option_use use = {.value = word + length + (word[1] == '-' && word[length])};
    pk_error *error = find(syntax, name, &translation->arena, &use.option);
    if (error)
        return error;
    if (word[length] && !use.option->value)
        return pk_fail_usage(NULL, "%s has no option %s, and %s takes no value", syntax->tool, word,
                             name);
    if (use.option->value && !word[length]) {
        if (*next == words.count)
            return pk_fail_usage(NULL, "%s %s needs a value", syntax->tool, name);
        use.value = pk_array_text(words, (*next)++);
    }
    if ((error = pk_check_use(&use, &translation->arena)))
        return pk_error_wrap(error, "%s %s", syntax->tool, name);
    if (use.option->ignored)
        pk_log(host, PK_LOG_NOTICE, "%s %s is ignored: %s", syntax->tool, name,
               use.option->ignored);
    pk_push(&translation->uses, use);
    return NULL;
}

pk_error *pk_syntax_parse(const pk_syntax *syntax, const pk_host *host, pk_array words,
                          pk_translation *translation)
{
    bool past_options = false;
    for (uint32_t next = 0; next < words.count;) {
        const char *word = pk_array_text(words, next);
        pk_error *error = NULL;
        if (!past_options && strcmp(word, "--") == 0) {
            past_options = true;
            next++;
        } else if (!past_options && word[0] == '-' && word[1]) {
            error = take_option(syntax, host, words, &next, translation);
        } else if (syntax->launches || translation->arguments.count < syntax->most_arguments) {
            pk_push(&translation->arguments, word);
            past_options |= syntax->launches;
            next++;
        } else {
            error = pk_fail_usage(NULL, "%s takes no argument '%s'; see `profkit %s --help`",
                                  syntax->tool, word, syntax->command);
        }
        if (error)
            return error;
    }
    return NULL;
}

static bool has_first_name(const pk_tool_option *option, const char *name)
{
    return strcspn(option->names, ",") == strlen(name) && pk_starts_with(option->names, name);
}

const char *pk_given(const pk_translation *translation, const char *name)
{
    const char *value = NULL;
    PK_EACH (use, &translation->uses)
        if (has_first_name(use->option, name))
            value = use->value;
    return value;
}

void pk_add_words(pk_translation *translation, const char *words, const char *value)
{
    char *rest = *words ? pk_arena_text(&translation->arena, words, strlen(words)) : NULL;
    for (const char *word; (word = strsep(&rest, " "));) {
        const char *place = strstr(word, "{}");
        PK_AUTO_FREE char *filled =
            place ? pk_format("%.*s%s%s", (int)(place - word), word, value, place + strlen("{}"))
                  : pk_strdup(word);
        pk_push(&translation->words, pk_arena_text(&translation->arena, filled, strlen(filled)));
    }
}

void pk_finish_words(const pk_syntax *syntax, pk_translation *translation)
{
    PK_EACH_ROW (pk_tool_option, option, syntax->options) {
        bool is_given = false;
        PK_EACH (use, &translation->uses)
            is_given |= use->option == option;
        if (!is_given && option->default_value)
            pk_add_words(translation, option->words, option->default_value);
    }
    PK_EACH (use, &translation->uses)
        if (use->option->words)
            pk_add_words(translation, use->option->words, use->value);
    if (translation->arguments.count)
        pk_push(&translation->words, "--");
    pk_append(&translation->words, translation->arguments.rows, translation->arguments.count);
}

void pk_translation_clear(pk_translation *translation)
{
    pk_vector_clear(&translation->uses);
    pk_vector_clear(&translation->arguments);
    pk_vector_clear(&translation->words);
    pk_arena_clear(&translation->arena);
}
