/* Reads another tool's command line by a table, and translates it into one of profkit's. */
#ifndef PLUGINS_COMMON_SYNTAX_SYNTAX_H
#define PLUGINS_COMMON_SYNTAX_SYNTAX_H

#include "base/status.h"
#include "base/text.h"

#include <profkit/host.h>

typedef struct pk_translation pk_translation;

typedef struct pk_tool_option {
    const char *names; /* "-s, --call-stack"; code asks for it by the first */
    const char *value; /* what help calls its value; NULL if it takes none */
    /* Profkit's words, split at spaces; {} is the value. NULL if code translates it, or nothing. */
    const char *words;
    const char *default_value;
    const char *choices; /* "a|b=c" allows a, and b which profkit calls c */
    double minimum;      /* of a number; not checked if the maximum is 0 */
    double maximum;
    const char *help;    /* without one, help shows the words */
    const char *ignored; /* why it changes nothing, which the user is told */
    const char *refused; /* why it cannot be obeyed */

    /* The rest is for a line that may mix the tool's options with profkit's own flags. */
    bool is_value_optional;            /* the next word is its value only if that is claimed */
    bool (*claims)(const char *value); /* whether a use is the tool's, where both have the name */
    pk_error *(*convert)(pk_translation *translation, const char *value); /* adds the words */
} pk_tool_option;

typedef struct pk_syntax {
    const char *tool;    /* as messages name it: "hiperf record" */
    const char *command; /* that has its help: "hiperf" */
    pk_array options;    /* pk_tool_option */
    pk_array shared;     /* more of them, which the tool's other commands take too; or empty */
    uint32_t most_arguments;
    bool launches; /* the first word that is no option begins a command */
} pk_syntax;

typedef struct pk_option_use {
    const pk_tool_option *option;
    const char *value; /* empty if it takes none */
} pk_option_use;

/* A zeroed one is empty. */
struct pk_translation {
    PK_VECTOR(pk_option_use) uses;
    pk_texts arguments;
    pk_texts words; /* the result */
    pk_arena arena;
};

/*
 * Reads and checks the words. Every syntax also has -h and --help, and profkit's own --set and
 * --print-pipeline.
 */
pk_error *pk_syntax_parse(const pk_syntax *syntax, const pk_host *host, pk_array words,
                          pk_translation *translation);

/* The option of a table that has this name, or NULL. `nearest` is offered the long names. */
const pk_tool_option *pk_find_option(pk_array options, const char *name, pk_nearest *nearest,
                                     pk_arena *arena);

/* Fails if it is refused or its value is bad. A choice becomes profkit's name for it. */
pk_error *pk_check_use(pk_option_use *use, pk_arena *arena);

/* The value of an option's last use, or NULL if it was not given. */
const char *pk_given(const pk_translation *translation, const char *name);

/* Adds words as a table has them. `value` may be NULL if they have no place for one. */
void pk_add_words(pk_translation *translation, const char *words, const char *value);

/* Adds the words of all options that were given or have a default, and then the arguments. */
void pk_finish_words(const pk_syntax *syntax, pk_translation *translation);

void pk_translation_clear(pk_translation *translation);

/* These print help in the layout of profkit's own. */
void pk_print_usage(const char *name, const char *usage, const char *summary, const char *example);
void pk_print_options(const char *heading, pk_array options);

#endif
