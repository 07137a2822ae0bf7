/*
 * A call that can fail returns NULL for success, or an error that its caller then owns.
 * Callers add what they were doing with pk_error_wrap(), so the user reads the whole path:
 * "collector perfdata: old.data: offset 0x1a8: a call chain is longer than its record".
 */
#ifndef PROFKIT_ERROR_H
#define PROFKIT_ERROR_H

#include "abi.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum pk_error_kind {
    PK_ERROR_FAILURE = 0,
    PK_ERROR_USAGE = 1 /* the user asked for something that cannot be: profkit exits with 2 */
};

typedef struct pk_error {
    uint32_t size;
    uint32_t kind;                           /* enum pk_error_kind */
    const char *message;                     /* the cause and its cure, with no final newline */
    const char *option;                      /* the option at fault, a constant string; or NULL */
    void (*destroy)(struct pk_error *error); /* NULL if the error is static */
} pk_error;

static inline void pk_error_destroy(pk_error *error)
{
    if (error && error->destroy)
        error->destroy(error);
}

static inline void pk_error_free_(pk_error *error)
{
    free(error);
}

/* Makes an error that reads "FORMAT: cause", or "FORMAT" if `cause` is NULL. Never NULL. */
PK_PRINTF(4, 0)
static inline pk_error *pk_error_create(uint32_t kind, const char *option, const char *cause,
                                        const char *format, va_list arguments)
{
    static pk_error no_memory = {sizeof(pk_error), PK_ERROR_FAILURE, "out of memory", NULL, NULL};
    va_list again;
    va_copy(again, arguments);
    int measured = vsnprintf(NULL, 0, format, again);
    va_end(again);

    size_t head = measured > 0 ? (size_t)measured : 0;
    size_t room = head + (cause ? strlen(cause) + 2 : 0) + 1;
    pk_error *error = (pk_error *)calloc(1, sizeof *error + room);
    if (!error)
        return &no_memory;
    char *message = (char *)(error + 1);
    vsnprintf(message, head + 1, format, arguments);
    if (cause)
        snprintf(message + head, room - head, ": %s", cause);
    error->size = sizeof *error;
    error->kind = kind;
    error->message = message;
    error->option = option;
    error->destroy = pk_error_free_;
    return error;
}

PK_PRINTF(1, 2) static inline pk_error *pk_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    pk_error *error = pk_error_create(PK_ERROR_FAILURE, NULL, NULL, format, arguments);
    va_end(arguments);
    return error;
}

/* A failure whose message ends in the system's words for the errno value `number`. */
PK_PRINTF(2, 3) static inline pk_error *pk_fail_errno(int number, const char *format, ...)
{
    /* Any call can run out of descriptors, and the cure is always the same. */
    const char *cause =
        number == EMFILE ? "Too many open files; raise `ulimit -n`" : strerror(number);
    va_list arguments;
    va_start(arguments, format);
    pk_error *error = pk_error_create(PK_ERROR_FAILURE, NULL, cause, format, arguments);
    va_end(arguments);
    return error;
}

/* A user's mistake. If `option` is not NULL, the host says where that option was set. */
PK_PRINTF(2, 3) static inline pk_error *pk_fail_usage(const char *option, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    pk_error *error = pk_error_create(PK_ERROR_USAGE, option, NULL, format, arguments);
    va_end(arguments);
    return error;
}

/* Takes `cause` and puts context before its message. NULL stays NULL. */
PK_PRINTF(2, 3) static inline pk_error *pk_error_wrap(pk_error *cause, const char *format, ...)
{
    if (!cause)
        return NULL;
    va_list arguments;
    va_start(arguments, format);
    pk_error *error =
        pk_error_create(cause->kind, cause->option, cause->message, format, arguments);
    va_end(arguments);
    pk_error_destroy(cause);
    return error;
}

#endif
