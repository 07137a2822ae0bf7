#include "dump.h"

#include "base/system.h"
#include "perf_data/decoder.h"
#include "perf_data/file.h"

#include <inttypes.h>
#include <profkit/plugin.h>

#define WORDS_PER_LINE 4

enum part {
    HEADER,
    ATTRS,
    FEATURES,
    RECORDS
};

static const char *const part_names[] = {"header", "attrs", "features", "records"};

void dump_text(dump *self, const char *label, const char *text)
{
    if (text)
        fprintf(self->out, "%s%s %s", *label ? " " : "", label,
                pk_text_printable(text, &self->scratch));
}

void dump_words(dump *self, const char *label, pk_array words)
{
    for (uint32_t i = 0; i < words.count; i++) {
        if (i % WORDS_PER_LINE == 0)
            fprintf(self->out, "\n  %-10s", i ? "" : label);
        fprintf(self->out, " 0x%" PRIx64, pk_perf_word(words, i));
    }
}

static enum part part_of(const pk_record *record)
{
    if (record->kind == PK_RECORD_SOURCE ||
        pk_same_text(record->origin_format, PK_PERF_HEADER_FORMAT))
        return HEADER;
    switch (record->kind) {
    case PK_RECORD_EVENT:
    case PK_RECORD_METRIC:
        return ATTRS;
    case PK_RECORD_PROPERTY:
    case PK_RECORD_COMMAND:
    case PK_RECORD_MODULE:
    case PK_RECORD_NAMES:
        return FEATURES;
    default:
        return pk_same_text(record->origin_format, PK_PERF_FEATURE_FORMAT) ? FEATURES : RECORDS;
    }
}

static void remember_event(dump *self, const pk_event_record *event)
{
    if (event->event >= PK_EVENT_LIMIT)
        return;
    pk_fill(&self->events, event->event + 1);
    pk_array attr = pk_same_text(event->header.origin_format, PK_PERF_ATTR_FORMAT)
                        ? event->header.origin
                        : (pk_array){0};
    self->events.rows[event->event] = (dumped_event){pk_intern(&self->names, event->name),
                                                     pk_perf_attr_from(attr.rows, attr.count)};
}

static void print_description(dump *self, pk_array origin)
{
    PK_AUTO_FREE char *text = pk_format("%.*s", (int)origin.count, (const char *)origin.rows);
    for (char *rest = text; rest && *rest;)
        fprintf(self->out, "%s\n", pk_text_printable(strsep(&rest, "\n"), &self->scratch));
}

static void print_stamp(dump *self, const pk_record *record)
{
    if (record->kind >= PK_RECORD_SPAN)
        fprintf(self->out, " time %" PRIu64 ".%09" PRIu64, record->time / PK_SECOND,
                record->time % PK_SECOND);
    if (record->pid != -1 || record->tid != -1)
        fprintf(self->out, " pid %d tid %d", record->pid, record->tid);
    if (record->cpu != -1)
        fprintf(self->out, " cpu %d", record->cpu);
}

static void print_record(dump *self, const pk_record *record)
{
    const char *format = record->origin_format;
    if (format && (strcmp(format, "text") == 0 || pk_ends_with(format, ".text"))) {
        print_description(self, record->origin);
        if (record->kind == PK_RECORD_OPAQUE)
            return;
    }
    bool is_from_perf = pk_same_text(format, PK_PERF_RECORD_FORMAT);
    if (is_from_perf)
        dump_perf_header(self, record->origin);
    else
        fputs(dump_kind_name(record->kind), self->out);
    print_stamp(self, record);
    dump_fields(self, record);
    if (is_from_perf)
        dump_perf_details(self, record);
    fputc('\n', self->out);
}

static pk_error *print_records(void *instance, pk_array batch)
{
    dump *self = instance;
    self->out = self->host->output(self->host)->stream;
    /* The host reports a write error, unless it is only that `head` has seen enough. */
    for (uint32_t i = 0; i < batch.count && !ferror(self->out); i++) {
        const pk_record *record = pk_batch_record(batch, i);
        if (record->kind == PK_RECORD_EVENT)
            remember_event(self, (const pk_event_record *)record);
        if (pk_same_text(record->origin_format, PK_PERF_UNJOINED_FORMAT))
            record = record->origin.rows;
        if (self->parts >> part_of(record) & 1 &&
            !pk_same_text(record->origin_format, PK_PERF_JOINED_FORMAT))
            print_record(self, record);
    }
    return NULL;
}

static pk_error *create(const pk_host *host, void **instance)
{
    dump *self = PK_NEW(dump);
    self->host = host;
    PK_EACH_ROW (const char *, name, pk_option_list(host, "parts"))
        for (uint32_t part = 0; part < PK_COUNT_OF(part_names); part++)
            self->parts |= (uint32_t)(strcmp(*name, part_names[part]) == 0) << part;
    *instance = self;
    return NULL;
}

static void destroy(void *instance)
{
    dump *self = instance;
    pk_vector_clear(&self->events);
    pk_pool_clear(&self->names);
    pk_vector_clear(&self->scratch);
    free(self);
}

static const pk_option options[] = {
    {.name = "parts",
     .type = PK_OPTION_LIST,
     .default_value = "header,attrs,features,records",
     .help = "What to show",
     .choices = "header|attrs|features|records"},
};

static const pk_exporter exporter = {
    .size = sizeof exporter,
    .flags = PK_EXPORTER_FOR_PEOPLE | PK_EXPORTER_ORIGINS | PK_EXPORTER_LABELS | PK_EXPORTER_EDGES |
             PK_EXPORTER_NO_ITEMS | PK_EXPORTER_KEYS_ONLY | PK_EXPORTER_NO_LINES,
    .suffix = ".txt",
    .source_records = print_records,
};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_EXPORTER,
    .name = "dump",
    .summary = "The header, attributes, features and records of an input, readably",
    .options = PK_ARRAY(options),
    .create = create,
    .destroy = destroy,
    .exporter = &exporter,
};
