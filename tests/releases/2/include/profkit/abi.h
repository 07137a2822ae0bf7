/*
 * Rules that hold for the whole plugin ABI.
 *
 * Growth    A struct that starts with `size` grows only at its end, and a zero in a new field
 *           means "as before". Rows of a pk_array grow the same way, with the stride as their
 *           size. The exceptions say "It never grows": they lie inside others, are passed by
 *           value or are packed. Set `size` in every struct that you make, even one that only
 *           receives a result, and set `reserved` fields to 0.
 * Unknowns  Enums grow too. Ignore flags and record kinds that you do not know, take an unknown
 *           status as not measured, and give every switch a default.
 * Loans     Whatever a pointer argument leads to is on loan until the call returns, unless its
 *           comment says otherwise.
 * Threads   Calls to one instance never overlap, but may come from different threads; those of a
 *           collector all come from one. Different instances may run at once, so keep no state in
 *           static variables. An instance calls the host only from within a call, on its thread.
 * Text      Strings end in NUL. Those that come from a profiled program or a recording are
 *           arbitrary bytes: repair or escape them before they reach a terminal or a format.
 * Manners   A plugin never prints, exits or installs a signal handler.
 * Age       What ABI 2 added is marked [2].
 * Units     Times and durations are in nanoseconds.
 */
#ifndef PROFKIT_ABI_H
#define PROFKIT_ABI_H

#include <stddef.h>
#include <stdint.h>

/*
 * The newest ABI that these headers describe; it rises whenever they gain something. A host runs
 * plugins of every ABI up to its own, and refuses the rest. To run on older hosts too, give an
 * older number in pk_plugin.abi, and check pk_host.abi before using what came later.
 */
#define PK_ABI 2

/* An index that refers to nothing. */
#define PK_NONE UINT32_MAX

/* Whether the growable struct at `pointer`, of the given type, is new enough to have `field`. */
#define PK_HAS(type, pointer, field) \
    ((pointer)->size >= offsetof(type, field) + sizeof((pointer)->field))

#if defined(__GNUC__)
#define PK_PRINTF(format_at, arguments_at) __attribute__((format(printf, format_at, arguments_at)))
#else
#define PK_PRINTF(format_at, arguments_at)
#endif

/* `count` rows that lie `stride` bytes apart. Bytes are rows of stride 1. It never grows. */
typedef struct pk_array {
    const void *rows;
    uint32_t count;
    uint32_t stride;
} pk_array;

/* Initialises a pk_array from a C array. */
#define PK_ARRAY(c_array)                                                       \
    {                                                                           \
        (c_array), sizeof(c_array) / sizeof((c_array)[0]), sizeof((c_array)[0]) \
    }

/* Points to one row of a pk_array. */
#define PK_ROW(type, array, index) ((type const *)pk_array_row((array), (index)))

static inline const void *pk_array_row(pk_array array, uint32_t index)
{
    return (const char *)array.rows + (size_t)index * array.stride;
}

/* One row of an array of `const char *`. */
static inline const char *pk_array_text(pk_array array, uint32_t index)
{
    return *PK_ROW(const char *, array, index);
}

#endif
