/* Options as command-line flags: --NAME VALUE, --NAME=VALUE, --no-NAME, and clusters of letters. */
#ifndef CORE_CLI_FLAGS_H
#define CORE_CLI_FLAGS_H

#include "cli/invocation.h"

/* Offers each option as a flag that writes into `section`, unless its name or letter is taken. */
void flags_offer(struct invocation *invocation, const char *heading, pk_array options,
                 struct node *section);

/* Offers one more flag. Its `option` may be NULL if a plugin lacks it; then nothing happens. */
void flags_add(struct invocation *invocation, struct flag flag);

/* The flag that "-x", "--NAME" or "--no-NAME" stands for; or NULL. */
const struct flag *flags_find(const struct invocation *invocation, const char *spelling);

/* With `lenient`, unknown flags are passed over. */
pk_error *flags_parse(struct invocation *invocation, char **words, bool lenient);

static inline bool flag_takes_value(const struct flag *flag)
{
    return !flag->implied && flag->option->type != PK_OPTION_BOOL;
}

#endif
