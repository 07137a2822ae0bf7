/* Turning what a user wrote into the value of one option. */
#ifndef CORE_CONFIG_VALUE_H
#define CORE_CONFIG_VALUE_H

#include "base/parse.h"
#include "base/text.h"
#include "config/document.h"

#include <profkit/option.h>

/* The value points into the node and the arena. Errors carry the node's place. */
pk_error *value_parse(const pk_option *option, const struct node *node, pk_arena *arena,
                      pk_value *value);

bool value_is_valid(const pk_option *option, const char *text);

/* The option's default. */
pk_error *value_default(const pk_option *option, pk_arena *arena, pk_value *value);

static inline bool option_is_list(const pk_option *option)
{
    return option->type == PK_OPTION_LIST || option->type == PK_OPTION_TEXTS;
}

/* "from 1 to 100", or "" if the option has no range. */
pk_short_text option_range(const pk_option *option);

/* Ends a message: "; did you mean 'x'?" or, if no name is near, what `otherwise` says. */
const char *suggestion(const pk_nearest *nearest, const char *otherwise, pk_scratch *scratch);

#endif
