/* What every CMocka program here needs. */
#ifndef PROFKIT_TESTS_UNIT_H
#define PROFKIT_TESTS_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <profkit/error.h>

#define TEST(name) static void name(void **state __attribute__((unused)))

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
