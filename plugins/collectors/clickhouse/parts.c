#include "parts.h"

#include "base/sort.h"
#include "fleet/schema.h"
#include "import/emit.h"

#include <inttypes.h>

struct part {
    uint64_t key;
    uint64_t recordings;
    uint64_t duration;
    int64_t started;
};

struct source {
    struct answer *answer;
    pk_import import;
    PK_TABLE(struct {
        uint64_t key;
        uint32_t event;
    }) events;
    uint32_t *frames; /* the import's number + 1 of each frame that it has */
};

static void add_facts(struct source *self, const struct part *part)
{
    pk_import *import = &self->import;
    const struct facts *facts = &self->answer->facts;
    PK_EACH (property, &facts->properties)
        pk_import_add_property(import, property->key, property->value, property->flags);
    PK_AUTO_FREE char *recordings = pk_format("%" PRIu64, part->recordings);
    pk_import_add_property(import, "recordings", recordings, 0);
    pk_import_add_property(import, "started", pk_utc_text((time_t)part->started).text, 0);
    import->duration = part->duration;
    if (facts->command.arguments.count)
        pk_push(&import->definitions, &facts->command.header);
    PK_EACH (metric, &facts->metrics)
        pk_push(&import->definitions, &metric->header);
}

/* One that recordings flag differently is defined twice, and the host merges the flags. */
static void add_event(struct source *self, pk_fleet_event *event)
{
    pk_import *import = &self->import;
    event->record.event = event->count.event = import->events.count;
    pk_table_put(&self->events, &event->id, NULL)->event = import->events.count;
    pk_push(&import->events, (pk_import_event){.record = event->record, .lost = event->lost})
        ->record.header.flags &= ~(uint32_t)PK_EVENT_CALLS; /* sums have no percentiles */
    if (event->count.enabled || event->count.value)
        pk_push(&import->definitions, &event->count.header);
}

static uint32_t frame_of(struct source *self, uint32_t index)
{
    if (!self->frames[index])
        self->frames[index] =
            pk_import_add_frame(&self->import, &self->answer->stacks.frames.rows[index].record) + 1;
    return self->frames[index] - 1;
}

static uint32_t labels_of(pk_import *import, pk_array texts)
{
    pk_label labels[PK_LABEL_LIMIT];
    uint32_t count = PK_MIN(texts.count, PK_LABEL_LIMIT);
    for (uint32_t i = 0; i < count; i++) {
        PK_AUTO_FREE char *key = pk_strdup(pk_array_text(texts, i));
        char *value = key;
        strsep(&value, "=");
        labels[i] = (pk_label){pk_import_text(import, key), pk_import_text(import, value ?: "")};
    }
    return pk_import_add_labels(import, (pk_array){labels, count, sizeof *labels});
}

static void add_edge(struct source *self, const pk_fleet_sum *sum, const pk_fleet_stack *ends,
                     pk_import_sample owner)
{
    pk_import_edge edge = {.event = owner.event,
                           .thread = owner.thread,
                           .count = sum->samples,
                           .mispredicted = sum->weight,
                           .is_range = sum->kind == PK_KIND_RANGE};
    for (uint32_t i = 0; i < PK_COUNT_OF(edge.frames); i++)
        edge.frames[i] = i < ends->depth ? frame_of(self, ends->frames[i]) : PK_NONE;
    if (ends->depth >= 2)
        pk_push(&self->import.edges, edge);
}

static void add_sum(struct source *self, const pk_fleet_sum *sum)
{
    pk_import *import = &self->import;
    const pk_fleet_stack *stack = pk_table_find(&self->answer->stacks.stacks, &sum->stack);
    __auto_type event = pk_table_find(&self->events, &sum->event);
    if (!event) {
        pk_import_fail(import, "the server has samples of an event that no recording lists");
        return;
    }
    pk_import_sample sample = {.weight = sum->weight,
                               .count = sum->samples,
                               .event = event->event,

                               .truncation = stack->truncation};
    if (*sum->process || *sum->thread)
        sample.thread =
            pk_import_add_thread(import, (pk_import_thread){sum->process, sum->thread, -1, -1, 0});
    if (sum->kind != PK_KIND_STACK) {
        add_edge(self, sum, stack, sample);
        return;
    }
    pk_frame_use *uses;
    sample.stack = pk_import_add_stack(import, stack->depth, &uses);
    for (uint32_t i = 0; i < stack->depth; i++)
        uses[i].frame = frame_of(self, stack->frames[i]);
    sample.labels = labels_of(import, sum->labels);
    pk_import_add_sample(import, sample);
}

static pk_error *emit_part(const pk_host *host, struct answer *answer, const struct part *part)
{
    struct source self = {answer,
                          {.host = host, .path = answer->name},
                          .frames = pk_allocate(answer->stacks.frames.count, sizeof(uint32_t))};
    add_facts(&self, part);
    PK_EACH (event, &answer->sums.events)
        if (event->part == part->key)
            add_event(&self, event);
    uint32_t past = pk_count_up_to(&answer->sums.sums, part, part->key);
    for (uint32_t i = pk_count_below(&answer->sums.sums, part, part->key);
         i < past && !self.import.error; i++)
        add_sum(&self, &answer->sums.sums.rows[i]);
    pk_error *error = self.import.error ? PK_TAKE(self.import.error) : pk_import_emit(&self.import);
    pk_import_clear(&self.import);
    pk_table_clear(&self.events);
    free(self.frames);
    return error;
}

static int by_start(const void *left, const void *right)
{
    const struct part *a = left, *b = right;
    return PK_COMPARE(a->started, b->started) ?: PK_COMPARE(a->key, b->key);
}

pk_error *parts_emit(const pk_host *host, struct answer *answer)
{
    PK_AUTO_TABLE PK_TABLE(struct part) parts = {0};
    PK_EACH (recording, &answer->choice.recordings) {
        uint64_t number = recording->key.upload % answer->question.parts;
        struct part *part = pk_table_put(&parts, &number, NULL);
        part->started =
            part->recordings ? PK_MIN(part->started, recording->started) : recording->started;
        part->recordings += recording->runs;
        part->duration += recording->duration;
    }
    pk_sort(&parts, by_start);
    pk_error *error = NULL;
    for (uint32_t i = 0; i < parts.count && !error; i++)
        error = emit_part(host, answer, &parts.rows[i]);
    return error;
}
