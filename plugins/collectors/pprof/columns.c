#include "columns.h"

#include "base/text.h"

#define COLUMN_LIMIT 256

typedef struct column {
    const char *name;
    const char *unit;
    uint32_t count;  /* the column that counts its samples, or PK_NONE */
    bool is_covered; /* it is part of another column's event, and none by itself */
} column;

typedef struct table {
    const message *source;
    column rows[COLUMN_LIMIT];
    uint32_t count;
    const char *period_name;
    const char *period_unit;
} table;

/* The first column called `stem` (its first `length` bytes) and `suffix` that is still free. */
static uint32_t find_stem(const table *self, const char *stem, size_t length, const char *suffix)
{
    for (uint32_t i = 0; i < self->count; i++)
        if (!self->rows[i].is_covered && strncmp(self->rows[i].name, stem, length) == 0 &&
            strcmp(self->rows[i].name + length, suffix) == 0)
            return i;
    return PK_NONE;
}

static uint32_t find(const table *self, const char *name)
{
    return find_stem(self, name, strlen(name), "");
}

static void cover(table *self, const char *name)
{
    uint32_t index = find(self, name);
    if (index != PK_NONE)
        self->rows[index].is_covered = true;
}

static void pair(table *self, uint32_t count, uint32_t weight)
{
    if (count == PK_NONE || weight == PK_NONE || count == weight || self->rows[weight].is_covered ||
        self->rows[weight].count != PK_NONE || self->rows[count].count != PK_NONE ||
        strcmp(self->rows[count].unit, "count") != 0)
        return;
    self->rows[weight].count = count;
    self->rows[count].is_covered = true;
}

static void pair_columns(table *self)
{
    for (uint32_t i = 0; i < self->count; i++)
        pair(self, find_stem(self, self->rows[i].name, strlen(self->rows[i].name), "-samples"), i);
    pair(self, find(self, "samples"), find(self, "cpu"));
    pair(self, find(self, "samples"), find(self, self->period_name));
}

/* The column that the profile's period is for: itself, or in a heap profile the one of bytes. */
static uint32_t sampled_column(const table *self, uint32_t index)
{
    const char *name = self->rows[index].name;
    const char *last = strrchr(name, '_');
    if (last && strcmp(self->period_name, "space") == 0)
        index = find_stem(self, name, (size_t)(last - name), "_space");
    else if (strcmp(name, self->period_name) != 0)
        return PK_NONE;
    return index != PK_NONE && strcmp(self->rows[index].unit, self->period_unit) == 0 ? index
                                                                                      : PK_NONE;
}

static event_columns columns_of(const table *self, uint32_t index)
{
    const column *row = &self->rows[index];
    event_columns result = {index, row->count, 1, pk_import_time_unit(row->unit)};
    result.factor = PK_MAX(result.factor, 1);
    if (result.count == PK_NONE && strcmp(row->name, "samples") == 0 &&
        strcmp(row->unit, "count") == 0)
        result.count = index;
    if (result.count == PK_NONE && self->source->profile->period > 1) {
        result.count = sampled_column(self, index);
        result.period = (uint64_t)self->source->profile->period;
    }
    return result;
}

static void add_event(const table *self, uint32_t index, column_list *events)
{
    const column *row = &self->rows[index];
    pk_import *import = self->source->import;
    event_columns place = *pk_push(events, columns_of(self, index));
    const char *unit = pk_import_time_unit(row->unit) ? "ns" : row->unit;
    uint32_t flags = place.count == PK_NONE ? PK_EVENT_EXACT : 0;
    PK_AUTO_FREE char *numbered = pk_format("%s#%u", row->name, index);
    /* Events of one name and unit would be added up. */
    if (pk_import_add_event(import, *row->name ? row->name : numbered, unit, flags) + 1 <
            events->count &&
        pk_import_add_event(import, numbered, unit, flags) + 1 < events->count)
        pk_import_fail(import, "two sample types are called %s", numbered);
}

/* The default sample type, or else the last; PK_NONE if all are covered. */
static uint32_t main_column(const table *self)
{
    const char *wanted = message_text(self->source, self->source->profile->default_sample_type);
    uint32_t last = PK_NONE;
    for (uint32_t i = 0; i < self->count; i++) {
        const column *row = &self->rows[i];
        if (row->is_covered)
            continue;
        if (*wanted && (strcmp(row->name, wanted) == 0 ||
                        (row->count != PK_NONE && !strcmp(self->rows[row->count].name, wanted))))
            return i;
        last = i;
    }
    return last;
}

void columns_add_events(const message *source, bool has_cpu_alias, column_list *events)
{
    const pprof_profile *profile = source->profile;
    if (!profile->n_sample_type || profile->n_sample_type > COLUMN_LIMIT) {
        pk_import_fail(source->import, "it has %zu sample types, and must have from 1 to %d",
                       profile->n_sample_type, COLUMN_LIMIT);
        return;
    }
    const pprof_value_type *period = profile->period_type;
    table self = {.source = source,
                  .count = (uint32_t)profile->n_sample_type,
                  .period_name = message_text(source, period ? period->type : 0),
                  .period_unit = message_text(source, period ? period->unit : 0)};
    for (uint32_t i = 0; i < self.count; i++) {
        const char *unit = message_text(source, profile->sample_type[i]->unit);
        self.rows[i] = (column){message_text(source, profile->sample_type[i]->type),
                                *unit ? unit : "count", .count = PK_NONE};
    }
    if (has_cpu_alias) {
        cover(&self, "samples");
        cover(&self, "cpu");
    }
    pair_columns(&self);
    uint32_t first = main_column(&self);
    if (first != PK_NONE)
        add_event(&self, first, events);
    for (uint32_t i = 0; i < self.count; i++)
        if (i != first && !self.rows[i].is_covered)
            add_event(&self, i, events);
}
