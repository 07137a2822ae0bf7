/* A POSIX extended regular expression that a user gave for names. */
#ifndef PROFKIT_PATTERN_H
#define PROFKIT_PATTERN_H

#include <profkit/host.h>
#include <regex.h>
#include <stdbool.h>

typedef struct pk_pattern {
    regex_t regex;
    const char *option;
    const char *text;
    bool has_matched;
} pk_pattern;

/* The texts must outlive it. An error is the user's mistake in `option`, and leaves nothing to
 * clear. */
pk_error *pk_pattern_compile(pk_pattern *pattern, const char *option, const char *text);

/* Whether it matches anywhere in the name. `groups` gets the first `count` matched parts. */
bool pk_pattern_matches(pk_pattern *pattern, const char *name, regmatch_t *groups, size_t count);

/* Warns if it has matched nothing so far, which is mostly a typing error. */
void pk_pattern_warn_if_unused(const pk_pattern *pattern, const pk_host *host);

void pk_pattern_clear(pk_pattern *pattern);

#endif
