#include "syntax/syntax.h"

#include "base/help.h"

void pk_print_usage(const char *name, const char *usage, const char *summary, const char *example)
{
    printf("usage: profkit %s %s\n\n%s. For example:\n\n    %s\n", name, usage, summary, example);
}

static void describe(const pk_tool_option *option, pk_scratch *text)
{
    if (option->help) {
        pk_text_append(text, "%s.", option->help);
    } else if (option->ignored || option->refused) {
        pk_text_append(text, "%s: %s.", option->ignored ? "Ignored" : "Refused",
                       option->ignored ? option->ignored : option->refused);
    } else if (!*option->words) {
        pk_text_append(text, "Accepted: that is so already.");
    } else {
        const char *place = strstr(option->words, "{}") ?: strchr(option->words, '\0');
        pk_text_append(text, "Stands for %.*s%s%s.", (int)(place - option->words), option->words,
                       *place ? option->value : "", *place ? place + strlen("{}") : "");
    }
    for (const char *choice = option->choices; choice; choice = strchr(choice, '|')) {
        bool is_first = choice == option->choices;
        choice += !is_first;
        pk_text_append(text, "%s%.*s", is_first ? " One of: " : ", ", (int)strcspn(choice, "=|"),
                       choice);
    }
    pk_text_append(text, "%s", option->choices ? "." : "");
    if (option->default_value)
        pk_text_append(text, " Default: %s", option->default_value);
}

void pk_print_options(const char *heading, pk_array options)
{
    printf("\n%s:\n", heading);
    PK_EACH_ROW (pk_tool_option, option, options) {
        PK_AUTO_FREE char *term = pk_format("%s%s%s", option->names, option->value ? " " : "",
                                            option->value ? option->value : "");
        PK_AUTO_VECTOR pk_scratch text = {0};
        describe(option, &text);
        pk_help_entry(term, text.rows);
    }
}
