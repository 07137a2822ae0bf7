/* The row of the table `recordings`. */
#include "writer.h"

static const char *label_text(struct writer *self, const pk_property *property)
{
    PK_AUTO_FREE char *text = pk_format("%s=%s", property->key, property->value);
    return pk_intern(&self->texts, text);
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Those that the user adds replace the source's own. */
static void list_labels(struct writer *self, const pk_source *source, pk_texts *labels)
{
    pk_array added = pk_option_list(self->host, "add-label");
    PK_EACH_ROW (const char *, label, added)
        pk_push(labels, *label);
    PK_EACH_ROW (pk_property, property, source->properties) {
        const char *text = label_text(self, property);
        bool is_kept = property->flags & PK_PROPERTY_LABEL;
        PK_EACH_ROW (const char *, label, added)
            is_kept &= strncmp(*label, text, strlen(property->key) + 1) != 0;
        if (is_kept)
            pk_push(labels, text);
    }
    pk_sort(labels, by_text);
}

static uint64_t series_of(struct writer *self, const pk_source *source)
{
    PK_AUTO_VECTOR pk_texts labels = {0};
    list_labels(self, source, &labels);
    pk_put_texts(&self->row, PK_ARRAY_OF(&labels));
    pk_put_text(&self->row, pk_source_property(source, "host"));
    return take_hash(&self->row);
}

pk_error *write_start(struct writer *self)
{
    const pk_report *report = self->report;
    if (!report->sources.count || report->comparisons.count)
        return pk_fail("it takes one recording");
    const pk_source *first = report->sources.rows;
    pk_bundle_start start = {.series = series_of(self, first)};
    PK_EACH_ROW (pk_source, source, report->sources) {
        start.is_cut_short |= pk_source_property(source, "cut-short") != NULL;
        if (source->runs > 1 || (source != first && !(source->flags & PK_SOURCE_REPEAT)))
            return pk_fail("it was merged from several recordings; push those instead");
    }
    struct tm date = {0};
    const char *started = pk_source_property(first, "started");
    if (started && strptime(started, "%FT%TZ", &date))
        start.started = timegm(&date);
    fwrite(&start, sizeof start, 1, self->host->output(self->host)->stream);
    return NULL;
}

static void put_properties(struct writer *self, const pk_source *source)
{
    PK_AUTO_VECTOR pk_texts texts = {0};
    PK_EACH_ROW (pk_property, property, source->properties)
        if (!property->flags && strcmp(property->key, "started") != 0)
            pk_push(&texts, label_text(self, property));
    pk_put_texts(&self->row, PK_ARRAY_OF(&texts));
}

static void put_notes(struct writer *self, uint32_t level)
{
    PK_AUTO_VECTOR pk_texts texts = {0};
    PK_EACH_ROW (pk_note, note, self->report->notes)
        if (note->level == level && !(note->flags & PK_NOTE_OF_ANALYSIS))
            pk_push(&texts, note->text);
    pk_put_texts(&self->row, PK_ARRAY_OF(&texts));
}

/* A nested table is written column by column. */
#define PUT_COLUMN(put, value)           \
    pk_put_length(&self->row, count);    \
    for (uint32_t i = 0; i < count; i++) \
    put(&self->row, (value))

static void put_events(struct writer *self)
{
    const pk_report *report = self->report;
    uint32_t count = report->events.count;
    pk_fill(&self->counts, count);
    PUT_COLUMN(pk_put_number, self->events[i].id);
    PUT_COLUMN(pk_put_text, pk_report_event(report, i)->name);
    PUT_COLUMN(pk_put_text, pk_report_event(report, i)->unit);
    PUT_COLUMN(pk_put_text, pk_report_event(report, i)->source);
    PUT_COLUMN(pk_put_text, pk_report_event(report, i)->description);
    PUT_COLUMN(pk_put_real, pk_report_event(report, i)->scale);
    PUT_COLUMN(pk_put_number, pk_report_event(report, i)->flags);
    PUT_COLUMN(pk_put_number, self->events[i].samples);
    PUT_COLUMN(pk_put_number, self->events[i].weight);
    PUT_COLUMN(pk_put_number, self->events[i].edge_checksum);
    PUT_COLUMN(pk_put_number, pk_report_event(report, i)->lost);
    PUT_COLUMN(pk_put_number, pk_report_event(report, i)->joined);
    PUT_COLUMN(pk_put_number, pk_report_event(report, i)->throttled);
    PUT_COLUMN(pk_put_number, self->counts.rows[i].value);
    PUT_COLUMN(pk_put_number, self->counts.rows[i].raw);
    PUT_COLUMN(pk_put_number, self->counts.rows[i].enabled);
    PUT_COLUMN(pk_put_number, self->counts.rows[i].running);
}

static void put_metrics(struct writer *self)
{
    const pk_metric_record *metrics = self->metrics.rows;
    uint32_t count = self->metrics.count;
    PUT_COLUMN(pk_put_text, metrics[i].name);
    PUT_COLUMN(pk_put_text, metrics[i].unit);
    PUT_COLUMN(pk_put_text, metrics[i].numerator);
    PUT_COLUMN(pk_put_text, metrics[i].denominator);
    PUT_COLUMN(pk_put_text, metrics[i].description);
    PUT_COLUMN(pk_put_real, metrics[i].scale);
    PUT_COLUMN(pk_put_number, metrics[i].header.flags);
}

void write_recording(struct writer *self)
{
    const pk_report *report = self->report;
    const pk_source *first = report->sources.rows;
    uint64_t duration = 0, checksum = 0;
    PK_EACH_ROW (pk_source, source, report->sources)
        duration += source->duration;
    for (uint32_t i = 0; i < report->events.count; i++)
        checksum +=
            self->events[i].samples + self->events[i].weight + self->events[i].edge_checksum;
    pk_put_number(&self->row, report->sources.count);
    pk_put_number(&self->row, duration);
    pk_put_number(&self->row, checksum);
    PK_AUTO_VECTOR pk_texts labels = {0};
    list_labels(self, first, &labels);
    pk_put_texts(&self->row, PK_ARRAY_OF(&labels));
    put_properties(self, first);
    pk_put_texts(&self->row, first->command);
    put_notes(self, PK_LOG_WARNING);
    put_notes(self, PK_LOG_NOTICE);
    put_events(self);
    put_metrics(self);
    write_row(self, PK_TABLE_RECORDINGS);
}
