/* What every CMocka program here needs. */
#ifndef PROFKIT_TESTS_UNIT_H
#define PROFKIT_TESTS_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <profkit/host.h>

#define TEST(name) static void name(void **state __attribute__((unused)))

/* For a host's `log` and `explain`. */
static inline void ignore_text(const pk_host *host, uint32_t number, const char *text)
{
    (void)host, (void)number, (void)text;
}

static inline void assert_ok(const pk_error *error)
{
    if (error)
        fail_msg("unexpected error: %s", error->message);
}

/* Takes the error. */
static inline void assert_fails_with(pk_error *error, const char *words)
{
    if (!error || !strstr(error->message, words))
        fail_msg("expected an error with '%s', got: %s", words, error ? error->message : "none");
    pk_error_destroy(error);
}

#endif
