#include "header.h"

#include "base/text.h"

#define RULE "# ========\n"

/* Properties that perf has too, in its order. */
static const struct {
    const char *key;
    const char *label;
} PERFS_LABELS[] = {
    {"started", "captured on   "},
    {"host", "hostname"},
    {"os", "os release"},
    {"perf-version", "perf version"},
    {"arch", "arch"},
    {"cpus", "nrcpus online"},
    {"cpu", "cpudesc"},
    {"cpu-id", "cpuid"},
};

static void write_line(FILE *stream, const char *label, const char *value)
{
    PK_AUTO_FREE char *line = pk_format("# %s : %s", label, value);
    PK_AUTO_VECTOR pk_scratch scratch = {0};
    fprintf(stream, "%s\n", pk_text_printable(line, &scratch));
}

static bool has_perfs_label(const pk_property *property)
{
    for (size_t i = 0; i < PK_COUNT_OF(PERFS_LABELS); i++)
        if (strcmp(PERFS_LABELS[i].key, property->key) == 0)
            return !(property->flags & PK_PROPERTY_LABEL);
    return false;
}

static void write_source(FILE *stream, const pk_source *source)
{
    for (size_t i = 0; i < PK_COUNT_OF(PERFS_LABELS); i++) {
        const char *value = pk_source_property(source, PERFS_LABELS[i].key);
        if (value)
            write_line(stream, PERFS_LABELS[i].label, value);
    }
    PK_AUTO_VECTOR pk_scratch command = {0};
    PK_EACH_ROW (const char *, word, source->command)
        pk_text_append(&command, "%s ", *word);
    if (command.count)
        write_line(stream, "cmdline", command.rows);
    PK_EACH_ROW (pk_property, property, source->properties)
        if (!has_perfs_label(property))
            write_line(stream, property->key, property->value);
    if (source->duration)
        fprintf(stream, "# sample duration : %10.3f ms\n", (double)source->duration / 1e6);
}

void header_write(const pk_report *report, FILE *stream)
{
    fputs(RULE, stream);
    PK_EACH_ROW (pk_source, source, report->sources) {
        if (report->sources.count > 1 && source->name)
            write_line(stream, "file", source->name);
        write_source(stream, source);
    }
    PK_EACH_ROW (pk_event, event, report->events) {
        PK_AUTO_FREE char *text =
            pk_format("name = %s, samples = %llu", event->name, (unsigned long long)event->samples);
        if (!(event->flags & PK_EVENT_DERIVED))
            write_line(stream, "event", text);
    }
    fputs(RULE "#\n", stream);
}
