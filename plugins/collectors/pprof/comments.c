#include "comments.h"

#include "base/text.h"

#include <math.h>

#define CPU_ALIAS "Alias: cpu"
#define COMMENT_LIMIT 2000
#define NOTE_LIMIT 100

/* What follows the prefix, or NULL. */
static const char *after(const char *text, const char *prefix)
{
    return text && pk_starts_with(text, prefix) ? text + strlen(prefix) : NULL;
}

bool comments_declare_cpu_alias(const message *source)
{
    for (size_t i = 0; i < source->profile->n_comment; i++)
        if (strcmp(message_text(source, source->profile->comment[i]), CPU_ALIAS) == 0)
            return true;
    return false;
}

/* "0.001 count" */
static bool read_scale(pk_import *import, pk_event_record *event, const char *text)
{
    char *unit;
    double scale = strtod(text, &unit);
    if (!(scale > 0) || !isfinite(scale) || *unit != ' ')
        return false;
    event->scale = scale;
    event->unit = pk_import_text(import, unit + 1);
    return true;
}

/* "1,234 samples lost" */
static bool read_losses(pk_import_event *event, const char *text)
{
    size_t length = strspn(text, "0123456789,");
    if (!length || length > strlen("999,999,999,999") ||
        strcmp(text + length, " samples lost") != 0)
        return false;
    event->lost = 0;
    for (size_t i = 0; i < length; i++)
        if (text[i] != ',')
            event->lost = 10 * event->lost + (uint64_t)(text[i] - '0');
    return true;
}

static bool read_remark(pk_import *import, pk_import_event *event, const char *remark)
{
    uint32_t *flags = &event->record.header.flags;
    if (strcmp(remark, "simulated") == 0)
        *flags |= PK_EVENT_SIMULATED;
    else if (strcmp(remark, "approximate") == 0)
        *flags |= PK_EVENT_APPROXIMATE;
    else if (after(remark, "one is "))
        return read_scale(import, &event->record, after(remark, "one is "));
    else
        return read_losses(event, remark);
    return true;
}

/* Returns whether it is one of profkit's own. */
static bool read_comment(pk_import *import, const char *text)
{
    const char *label = after(text, "Label: ");
    if (label && strchr(label, '=')) {
        PK_AUTO_FREE char *key = pk_format("%.*s", (int)strcspn(label, "="), label);
        pk_import_add_property(import, key, label + strlen(key) + 1, PK_PROPERTY_LABEL);
        return true;
    }
    if (after(text, "Command: ")) {
        import->command = after(text, "Command: ");
        return true;
    }
    PK_EACH (event, &import->events) {
        const char *remark = after(after(text, event->record.name), ": ");
        if (remark && read_remark(import, event, remark))
            return true;
    }
    return !*text || strcmp(text, CPU_ALIAS) == 0;
}

void comments_read(const message *source)
{
    pk_import *import = source->import;
    const pprof_profile *profile = source->profile;
    uint32_t notes = 0;
    size_t left_out = profile->n_comment - PK_MIN(profile->n_comment, COMMENT_LIMIT);
    for (size_t i = 0; i < PK_MIN(profile->n_comment, COMMENT_LIMIT); i++) {
        const char *text = message_text(source, profile->comment[i]);
        if (read_comment(import, text))
            continue;
        if (notes++ < NOTE_LIMIT)
            pk_log(import->host, PK_LOG_NOTICE, "the profile says: %s", text);
        else
            left_out++;
    }
    if (left_out)
        pk_log(import->host, PK_LOG_NOTICE, "%s: %zu more comments are left out", import->path,
               left_out);
    const char *dropped = message_text(source, profile->drop_frames);
    if (*dropped)
        pk_log(import->host, PK_LOG_NOTICE,
               "pprof would drop frames that are kept here; --prune and --hide do the like: %s",
               dropped);
}
