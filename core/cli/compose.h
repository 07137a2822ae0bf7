/* The parts that commands compose their pipelines from, each with its flags. */
#ifndef CORE_CLI_COMPOSE_H
#define CORE_CLI_COMPOSE_H

#include "cli/invocation.h"

/* An option of the commands that let the user choose their exporter. */
#define FORMAT_OPTION(usual)                                                               \
    {                                                                                      \
        .name = "format", .type = PK_OPTION_TEXT, .letter = 'f', .default_value = (usual), \
        .help = "The exporter, whose options are then flags too; see `profkit plugins`"    \
    }

pk_error *compose_collector(struct invocation *invocation, const char *name);

/* With -o. A NULL name stands for the one that -f gives. */
pk_error *compose_exporter(struct invocation *invocation, const char *name);

void compose_target(struct invocation *invocation);
void compose_report(struct invocation *invocation);

/* Only --symbol-dir and --explain-symbols of the report's flags. */
void compose_symbol_flags(struct invocation *invocation);

/* For a pipeline that has no stacks to name. */
void compose_no_symbolizers(struct invocation *invocation);

/* Another spelling of an option that is already a flag. */
void compose_alias(struct invocation *invocation, const char *option, const char *name,
                   uint32_t letter, const char *implied);

/* A bare number after this flag is in milliseconds, as with perf. */
void compose_in_milliseconds(struct invocation *invocation, const char *name);

/* The first entry of a kind. */
struct node *composed_entry(const struct invocation *invocation, uint32_t kind);

#endif
