#include "timeline.h"

#include "base/sort.h"
#include "bins.h"

enum {
    LABEL_SET_LIMIT = 10000
};

typedef struct series {
    struct series_key {
        uint32_t leaf;
        uint32_t site_path;
        uint32_t track;
        uint32_t event;
        uint32_t waker;
        uint32_t labels; /* 0 for none */
    } key;
} series;

typedef struct timeline {
    timeline_keys keys;
    uint32_t *labels; /* by thread */
    PK_TABLE(series) series;
} timeline;

const char *timeline_obstacle(const pk_report *report)
{
    if (report->comparisons.count || !report->weights.count)
        return "";
    PK_EACH_ROW (pk_source, source, report->sources)
        if (pk_source_property(source, "untimed"))
            return "an input has only sums, and no times, so the page has no timeline";
    return NULL;
}

/* Equal sets of labels have equal rows. The caller frees the result. */
static uint32_t *export_labels(const pk_report *report, cJSON *facts)
{
    PK_AUTO_TABLE PK_TABLE(struct { const void *key; }) sets = {0};
    cJSON *list = cJSON_AddArrayToObject(facts, "labelSets");
    cJSON_AddItemToArray(list, cJSON_CreateArray());
    PK_EACH_ROW (pk_weight, weight, report->weights) {
        pk_array labels = pk_report_thread(report, weight->thread)->labels;
        bool added = false;
        if (labels.count && sets.count < LABEL_SET_LIMIT)
            pk_table_put(&sets, &labels.rows, &added);
        if (!added)
            continue;
        cJSON *texts = cJSON_CreateArray();
        cJSON_AddItemToArray(list, texts);
        PK_EACH_ROW (pk_label, label, labels) {
            PK_AUTO_FREE char *text = pk_format("%s=%s", label->key, label->value);
            cJSON_AddItemToArray(texts, json_text(text));
        }
    }
    cJSON_AddBoolToObject(facts, "lacksLabels", sets.count == LABEL_SET_LIMIT);
    uint32_t *by_thread = pk_allocate(report->threads.count, sizeof *by_thread);
    for (uint32_t i = 0; i < report->threads.count; i++) {
        pk_array labels = pk_report_thread(report, i)->labels;
        if (labels.count && pk_table_find(&sets, &labels.rows))
            by_thread[i] = pk_table_intern(&sets, &labels.rows, NULL) + 1;
    }
    return by_thread;
}

static uint32_t series_of(void *context, const pk_replayed_sample *sample)
{
    timeline *self = context;
    struct series_key key = {
        self->keys.leaves[sample->stack],  self->keys.site_paths[sample->stack],
        self->keys.tracks[sample->thread], sample->event,
        self->keys.wakers[sample->thread], self->labels[sample->thread]};
    return pk_table_intern(&self->series, &key, NULL);
}

/* Both tables are sorted, so that their rows can give small steps in place of large numbers. */
typedef struct series_row {
    uint64_t order;
    struct series_key key; /* `leaf` becomes the step from the previous row's */
    uint32_t index;
    uint32_t cells;
} series_row;

typedef struct cell_row {
    uint64_t order;
    uint32_t step; /* from the bin of its series' previous cell, or from 0 */
    uint32_t length;
    uint64_t samples;
    uint64_t weight;
} cell_row;

typedef PK_VECTOR(series_row) series_rows;

static void export_cells(const binning *bins, series_rows *all, payload *out)
{
    PK_AUTO_FREE uint32_t *places = pk_allocate(all->count, sizeof *places);
    for (uint32_t i = 0; i < all->count; i++)
        places[all->rows[i].index] = i;
    PK_AUTO_VECTOR PK_VECTOR(cell_row) rows = {0};
    PK_EACH (one, &bins->cells) {
        uint32_t place = places[one->key.series];
        all->rows[place].cells++;
        pk_push(&rows, (cell_row){(uint64_t)place * bins->count + one->key.bin, one->key.bin,
                                  one->key.length, one->samples, one->weight});
    }
    pk_sort_by_number(&rows, order, NULL);
    for (uint32_t i = rows.count; i-- > 1;)
        if (rows.rows[i].order / bins->count == rows.rows[i - 1].order / bins->count)
            rows.rows[i].step -= rows.rows[i - 1].step;

    pk_array cells = PK_ARRAY_OF(&rows);
    payload_add_column(out, "cells", "step", cells, PAYLOAD_FIELD(cell_row, step));
    payload_add_column(out, "cells", "length", cells, PAYLOAD_FIELD(cell_row, length));
    payload_add_column(out, "cells", "samples", cells, PAYLOAD_FIELD(cell_row, samples));
    payload_add_column(out, "cells", "weight", cells, PAYLOAD_FIELD(cell_row, weight));
}

static void export_tables(const timeline *self, const binning *bins, payload *out)
{
    PK_AUTO_VECTOR series_rows rows = {0};
    pk_reserve(&rows, self->series.count);
    PK_EACH (one, &self->series)
        pk_push(&rows, (series_row){one->key.leaf, one->key, rows.count, 0});
    pk_sort_by_number(&rows, order, NULL);
    export_cells(bins, &rows, out);
    for (uint32_t i = rows.count; i-- > 1;)
        rows.rows[i].key.leaf -= rows.rows[i - 1].key.leaf;

    pk_array all = PK_ARRAY_OF(&rows);
    payload_add_column(out, "series", "step", all, PAYLOAD_FIELD(series_row, key.leaf));
    payload_add_column(out, "series", "sitePath", all, PAYLOAD_FIELD(series_row, key.site_path));
    payload_add_column(out, "series", "track", all, PAYLOAD_FIELD(series_row, key.track));
    payload_add_column(out, "series", "event", all, PAYLOAD_FIELD(series_row, key.event));
    payload_add_column(out, "series", "waker", all, PAYLOAD_FIELD(series_row, key.waker));
    payload_add_column(out, "series", "labels", all, PAYLOAD_FIELD(series_row, key.labels));
    payload_add_column(out, "series", "cells", all, PAYLOAD_FIELD(series_row, cells));
}

pk_error *timeline_export(const pk_host *host, const pk_report *report, timeline_keys keys,
                          uint32_t cell_limit, payload *out)
{
    cJSON *facts = cJSON_AddObjectToObject(out->document, "timeline");
    timeline self = {.keys = keys, .labels = export_labels(report, facts)};
    binning bins = {
        .report = report, .series_of = series_of, .context = &self, .cell_limit = cell_limit};
    pk_error *error = bins_fill(&bins, host);
    cJSON_AddNumberToObject(facts, "begin", (double)bins.begin);
    cJSON_AddNumberToObject(facts, "width", (double)bins.width);
    cJSON_AddNumberToObject(facts, "count", bins.count);
    export_tables(&self, &bins, out);
    pk_table_clear(&bins.cells);
    pk_table_clear(&self.series);
    free(self.labels);
    return error;
}
