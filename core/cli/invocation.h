/*
 * One use of the command line. A command composes a pipeline and offers the options of its parts
 * as flags; parsing then writes into that pipeline, so whatever a flag can say, a file can.
 */
#ifndef CORE_CLI_INVOCATION_H
#define CORE_CLI_INVOCATION_H

#include "run/run.h"

struct flag {
    const char *name; /* NULL if it only has a letter */
    uint32_t letter;
    const pk_option *option;
    const char *implied; /* the value that it sets, if it takes none */
    struct node *section;
    const char *heading;   /* in help */
    const char *bare_unit; /* of a number without one, where that is not the option's own */
};

struct invocation {
    const struct command *command;
    struct loader *loader;
    char **words;
    struct document document;
    PK_VECTOR(struct flag) flags;
    pk_array late_target_options; /* offered last, if the command has a target */
    pk_array report_options;      /* all the keys of a view, if the command has one */
    struct node *own;             /* the flags that are no part of the pipeline */
    const struct node *known;     /* `own` after a first look at the flags; NULL during that look */
    pk_texts arguments;
    pk_texts program;         /* the command to launch */
    struct settings settings; /* of the command's options, once parsed */
    struct settings common;
    int verbosity;
    bool may_be_perfs; /* the words parse, but may mean something else in perf's syntax */
};

#define REPORT_HEADING "Report"

struct command {
    const char *name;
    const char *usage; /* what follows its name */
    const char *summary;
    const char *example;
    uint32_t least_arguments;
    uint32_t most_arguments;
    bool launches;             /* further arguments are a command */
    pk_array options;          /* pk_option: its own */
    const char *perfs_letters; /* those that its parts do not get, since perf has them; or NULL */

    /* Makes the pipeline's skeleton and offers its flags. Each call is optional. */
    pk_error *(*compose)(struct invocation *invocation);
    /* Turns its own options and its arguments into settings of the pipeline. */
    pk_error *(*complete)(struct invocation *invocation);
    /* Returns the status to exit with. If NULL, the pipeline is run. */
    int (*execute)(struct invocation *invocation);
    const struct plugin *plugin; /* of a command that is one */
};

extern const struct command RUN_COMMAND, CHECK_COMMAND, PLUGINS_COMMAND, LIST_COMMAND, STAT_COMMAND,
    RECORD_COMMAND, CACHEMISS_COMMAND, REPORT_COMMAND, SCRIPT_COMMAND, DIFF_COMMAND, DUMP_COMMAND,
    ARCHIVE_COMMAND, CONTROL_COMMAND, ANNOTATE_COMMAND, TOP_COMMAND;

/* Parses the words after the command's name, and leaves a complete pipeline in the document. */
pk_error *invocation_parse(struct invocation *invocation, const struct command *command,
                           struct loader *loader, char **words);
void invocation_deinit(struct invocation *invocation);

bool invocation_wants_help(const struct invocation *invocation);

/* The value that a flag of the command's own had at the first look; or NULL. */
const char *invocation_known(const struct invocation *invocation, const char *name);

#endif
