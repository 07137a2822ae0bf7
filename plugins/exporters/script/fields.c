#include "fields.h"

#include "base/text.h"

static const char *const NAMES[] = {"comm", "pid", "tid",    "cpu", "time",    "period", "event",
                                    "ip",   "sym", "symoff", "dso", "srcline", "trace"};

static bool is_signed(const char *name)
{
    return *name == '+' || *name == '-';
}

static pk_error *no_such_field(const char *name)
{
    PK_AUTO_VECTOR pk_scratch known = {0};
    for (size_t i = 0; i < PK_COUNT_OF(NAMES); i++)
        pk_text_append(&known, "%s%s", i ? ", " : "", NAMES[i]);
    return pk_fail_usage(NULL,
                         "fields: '%s' is not among %s; `profkit dump` shows the rest of a sample",
                         name, known.rows);
}

pk_error *fields_parse(pk_array names, uint32_t *fields)
{
    uint32_t plain = 0, added = 0, removed = 0;
    PK_EACH_ROW (const char *, name, names) {
        size_t i = 0;
        while (i < PK_COUNT_OF(NAMES) && strcmp(NAMES[i], *name + is_signed(*name)) != 0)
            i++;
        if (i == PK_COUNT_OF(NAMES))
            return no_such_field(*name + is_signed(*name));
        *(**name == '+' ? &added : **name == '-' ? &removed : &plain) |= 1U << i;
    }
    uint32_t usual = ((1U << PK_COUNT_OF(NAMES)) - 1) & ~(uint32_t)(FIELD_PID | FIELD_SRCLINE);
    *fields = ((plain ? plain : usual) | added) & ~removed;
    return *fields ? NULL : pk_fail_usage(NULL, "fields: none is left to print");
}
