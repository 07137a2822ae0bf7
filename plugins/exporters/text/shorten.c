#include "shorten.h"

#define ELLIPSIS "..."
enum {
    DEEPEST_KEPT = 4
};

/* The length of a piece such as `operator<<` or `->`, whose brackets are none; or 0. */
static size_t literal_length(const char *rest)
{
    if (pk_starts_with(rest, "->"))
        return strlen("->");
    if (!pk_starts_with(rest, "operator"))
        return 0;
    return strlen("operator") + strspn(rest + strlen("operator"), "<>=-");
}

static const char *fold_brackets(const char *name, int kept, pk_scratch *scratch)
{
    scratch->count = 0;
    int depth = 0;
    for (const char *next = name; *next;) {
        size_t literal = literal_length(next);
        size_t length = PK_MAX(literal, 1);
        bool opens = !literal && strchr("<(", *next);
        if (!literal && strchr(">)", *next) && depth)
            depth--;
        if (depth <= kept)
            pk_append(scratch, next, length);
        next += length;
        if (opens && depth++ == kept && !strchr(">)", *next))
            pk_append(scratch, ELLIPSIS, strlen(ELLIPSIS));
    }
    return pk_text_append(scratch, "%s", "");
}

const char *shorten(const char *name, size_t columns, pk_scratch *scratch)
{
    if (pk_text_width(name) <= columns)
        return name;
    for (int kept = DEEPEST_KEPT; kept >= 0; kept--)
        if (pk_text_width(fold_brackets(name, kept, scratch)) <= columns)
            return scratch->rows;
    size_t room = columns > strlen(ELLIPSIS) ? columns - strlen(ELLIPSIS) : 0;
    scratch->count = (uint32_t)pk_text_fitting(scratch->rows, room);
    while (scratch->count && scratch->rows[scratch->count - 1] == '.')
        scratch->count--;
    return pk_text_append(scratch, ELLIPSIS);
}
