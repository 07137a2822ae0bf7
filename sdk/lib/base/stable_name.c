#include "base/stable_name.h"

#include <ctype.h>

#define HEX_DIGITS "0123456789abcdef"
enum {
    RUST_HASH_DIGITS = 16,
    SHORTEST_CRATE_HASH = 12
};

static const char *const CLONE_KINDS[] = {
    ".isra", ".constprop", ".part", ".lto_priv", ".llvm", ".__uniq", ".specialized", ".localalias",
};

/* Whether the rest of a name is nothing but suffixes such as .isra.0 and .cold. */
static bool is_clone_suffix(const char *rest)
{
    size_t length = pk_starts_with(rest, ".cold") ? strlen(".cold") : 0;
    for (size_t i = 0; i < PK_COUNT_OF(CLONE_KINDS) && !length; i++) {
        size_t kind = strlen(CLONE_KINDS[i]);
        /* Go's names have dots too, so `pkg.part` must stay: a clone has a number. */
        if (pk_starts_with(rest, CLONE_KINDS[i]) && rest[kind] == '.' &&
            isxdigit((unsigned char)rest[kind + 1]))
            length = kind;
    }
    if (!length)
        return false;
    while (rest[length] == '.' && isalnum((unsigned char)rest[length + 1]) &&
           !is_clone_suffix(rest + length))
        length += 1 + strspn(rest + length + 1, HEX_DIGITS "ABCDEF");
    return !rest[length] || is_clone_suffix(rest + length);
}

/* The length of what should be dropped at this point of a name. */
static size_t unstable_length(const char *rest)
{
    if (*rest == '.' && is_clone_suffix(rest))
        return strlen(rest);
    if (pk_starts_with(rest, " [clone ") && strchr(rest, ']'))
        return (size_t)(strchr(rest, ']') + 1 - rest);
    if (pk_starts_with(rest, "::h") && strspn(rest + 3, HEX_DIGITS) == RUST_HASH_DIGITS)
        return 3 + RUST_HASH_DIGITS;
    size_t digits = *rest == '[' ? strspn(rest + 1, HEX_DIGITS) : 0;
    return digits >= SHORTEST_CRATE_HASH && rest[1 + digits] == ']' ? digits + 2 : 0;
}

const char *pk_stable_name(const char *name, pk_scratch *scratch)
{
    scratch->count = 0;
    for (const char *next = name; *next;) {
        size_t dropped = next == name ? 0 : unstable_length(next);
        if (dropped)
            next += dropped;
        else
            pk_push(scratch, *next++);
    }
    pk_push(scratch, '\0');
    return scratch->rows;
}
