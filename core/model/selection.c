#include "model/selection.h"

#include "base/text.h"

static bool has_label(const struct source *source, const char *label)
{
    PK_EACH (property, &source->properties)
        if (pk_label_reads(property->key, property->value, label))
            return true;
    return false;
}

bool selection_takes_source(const pk_selection *selection, const struct source *source)
{
    PK_EACH_ROW (const char *, label, selection->labels)
        if (!has_label(source, *label))
            return false;
    if (!selection->since && !selection->until)
        return true;
    /* Dates in this form sort as texts do. */
    const char *started = source_property(source, "started");
    return started && (!selection->since || strcmp(started, selection->since) >= 0) &&
           (!selection->until || strncmp(started, selection->until, strlen(selection->until)) <= 0);
}

/* The kernel keeps only the start of a long name. */
static bool is_named(pk_array names, const char *comm)
{
    enum {
        LONGEST_COMM = 15
    };
    PK_EACH_ROW (const char *, name, names)
        if (strlen(comm) == LONGEST_COMM ? pk_starts_with(*name, comm) : !strcmp(*name, comm))
            return true;
    return false;
}

bool selection_takes_thread(const struct selection *selection, const pk_thread *thread)
{
    PK_EACH_ROW (int32_t, tid, selection->excluded_tids)
        if (*tid == thread->tid)
            return false;
    return (selection->excluded_pid < 0 || thread->pid != selection->excluded_pid) &&
           !is_named(selection->excluded_threads, thread->comm) &&
           !is_named(selection->excluded_processes, thread->process);
}
