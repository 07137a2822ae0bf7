#include "pattern/pattern.h"

pk_error *pk_pattern_compile(pk_pattern *pattern, const char *option, const char *text)
{
    *pattern = (pk_pattern){.option = option, .text = text};
    /* It would match every name, and is mostly a shell variable that was not set. */
    if (!*text)
        return pk_fail_usage(option, "%s: the pattern is empty; write . to match every name",
                             option);
    int status = regcomp(&pattern->regex, text, REG_EXTENDED);
    if (status == 0)
        return NULL;
    char cause[128];
    regerror(status, &pattern->regex, cause, sizeof cause);
    return pk_fail_usage(option,
                         "%s: '%s' is no regular expression: %s; put \\ before a ( [ { * + or ? "
                         "that stands for itself",
                         option, text, cause);
}

bool pk_pattern_matches(pk_pattern *pattern, const char *name, regmatch_t *groups, size_t count)
{
    bool matches = regexec(&pattern->regex, name, count, groups, 0) == 0;
    pattern->has_matched |= matches;
    return matches;
}

void pk_pattern_warn_if_unused(const pk_pattern *pattern, const pk_host *host)
{
    if (!pattern->has_matched)
        pk_log(host, PK_LOG_WARNING, "%s: '%s' matches nothing", pattern->option, pattern->text);
}

void pk_pattern_clear(pk_pattern *pattern)
{
    regfree(&pattern->regex);
}
