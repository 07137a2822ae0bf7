/*
 * Processor `heap`: derives alloc-count, live-bytes and peak-bytes from allocations and frees. Each
 * of their samples has the time of its allocation, so a filter on time chooses by that.
 */
#include "blocks.h"
#include "level.h"

#include "sampler/heap_change.h"

#include <profkit/plugin.h>

struct late_change {
    int32_t pid;
    pk_heap_change change;
};

struct source {
    bool is_filtered; /* it has its derived events already */
    bool is_active;
    bool has_begun;
    bool is_observing;
    uint64_t start;
    uint64_t end;
    uint32_t allocations; /* the events */
    uint32_t counts;
    uint32_t live;
    uint32_t peak;
    pk_heap_change allocated; /* it waits for its sample, if it has a block */
    double uncounted;         /* the fraction of an allocation that rounding has left over */
    PK_TABLE(struct {
        int32_t key;
        block_set blocks;
    }) processes;
    PK_VECTOR(struct late_change) in_pause; /* they count only if observation resumes */

    uint64_t last_order;
    uint64_t size;
    uint64_t peak_size;
    uint64_t peak_order; /* of the last block before the peak */
    PK_VECTOR(block) gone_since_peak;
};

struct heap {
    const pk_host *host;
    pk_error *error;
    struct level level;
    struct source source;
};

static void emit(struct heap *self, uint32_t event, const block *of, uint64_t weight)
{
    pk_sample sample = {.header = {sizeof sample, PK_RECORD_SAMPLE, of->time, of->pid, of->tid, -1,
                                   .flags = PK_SAMPLE_HAS_THREAD | of->flags},
                        .thread = of->thread,
                        .event = event,
                        .stack = of->stack,
                        .weight = weight,
                        .labels = of->labels};
    if (weight && !self->error)
        self->error = pk_emit(self->host, &sample.header);
}

static void set_size(struct heap *self, uint64_t time, uint64_t size)
{
    struct source *source = &self->source;
    source->size = size;
    level_set(&self->level, time - PK_MIN(time, source->start), size);
    if (size <= source->peak_size)
        return;
    source->peak_size = size;
    source->peak_order = source->last_order;
    source->gone_since_peak.count = 0;
}

static block_set *blocks_of(struct heap *self, int32_t pid)
{
    return &pk_table_put(&self->source.processes, &pid, NULL)->blocks;
}

/* Takes so many bytes of a block off the heap. */
static void shrink(struct heap *self, uint64_t time, block *part_of, uint64_t weight)
{
    struct source *source = &self->source;
    if (part_of->order <= source->peak_order)
        pk_push(&source->gone_since_peak, *part_of)->weight = weight;
    part_of->weight -= weight;
    set_size(self, time, source->size - weight);
}

static void free_block(struct heap *self, uint64_t time, int32_t pid, pk_heap_change change)
{
    block_set *blocks = blocks_of(self, pid);
    block *freed = blocks_find(blocks, change.block);
    if (!freed)
        return;
    shrink(self, time, freed, change.bytes ? PK_MIN(change.bytes, freed->weight) : freed->weight);
    if (!freed->weight)
        blocks_remove(blocks, freed);
}

static void end_process(struct heap *self, uint64_t time, int32_t pid)
{
    block_set *blocks = blocks_of(self, pid);
    PK_EACH (left, &blocks->table) {
        if (left->order) {
            emit(self, self->source.live, left, left->weight);
            shrink(self, time, left, left->weight);
        }
    }
    pk_table_clear(&blocks->table);
    blocks->freed = 0;
}

static void apply_change(struct heap *self, uint64_t time, int32_t pid, pk_heap_change change)
{
    if (change.kind == PK_HEAP_ALLOCATED)
        self->source.allocated = change;
    else if (!self->source.is_observing)
        pk_push(&self->source.in_pause, (struct late_change){pid, change});
    else if (change.kind == PK_HEAP_FREED)
        free_block(self, time, pid, change);
    else if (change.kind == PK_HEAP_ENDED)
        end_process(self, time, pid);
}

static void see_allocation(struct heap *self, const pk_sample *sample)
{
    struct source *source = &self->source;
    const pk_record *header = &sample->header;
    pk_heap_change change = source->allocated;
    source->allocated.block = 0;
    if (!change.block)
        return;
    /* Its address is in use again, so an earlier block was freed in a way that has no hook. */
    free_block(self, header->time, header->pid, (pk_heap_change){.block = change.block});
    block added = {.key = change.block,
                   .order = ++source->last_order,
                   .time = header->time,
                   .weight = sample->weight,
                   .labels = sample->labels,
                   .pid = header->pid,
                   .tid = header->tid,
                   .stack = sample->stack,
                   .thread = sample->thread,
                   .flags = header->flags & PK_SAMPLE_JOINED};
    blocks_add(blocks_of(self, header->pid), added);
    set_size(self, header->time, source->size + added.weight);

    source->uncounted +=
        change.bytes ? PK_MIN((double)added.weight / (double)change.bytes, 1e15) : 1;
    uint64_t count = (uint64_t)source->uncounted;
    source->uncounted -= (double)count;
    emit(self, source->counts, &added, count);
}

static void end_source(struct heap *self)
{
    struct source *source = &self->source;
    PK_EACH (process, &source->processes)
        end_process(self, source->end, process->key);
    PK_EACH (part, &source->gone_since_peak)
        emit(self, source->peak, part, part->weight);
    source->is_active = false;
}

static void see_span(struct heap *self, const pk_span_record *span)
{
    struct source *source = &self->source;
    bool ends = span->flags & PK_SPAN_END;
    source->start = source->has_begun ? source->start : span->time;
    source->end = ends && !source->is_observing ? source->end : span->time;
    source->has_begun = true;
    source->is_observing = !ends;
    if (!ends) {
        PK_EACH (late, &source->in_pause)
            apply_change(self, span->time, late->pid, late->change);
        source->in_pause.count = 0;
    } else if (span->flags & PK_SPAN_IMPLIED && source->is_active) {
        end_source(self);
    }
}

static uint32_t define_event(const pk_host *host, const char *name, const char *unit,
                             uint32_t flags)
{
    pk_event_record event = {PK_RECORD_HEADER(pk_event_record, PK_RECORD_EVENT), .name = name,
                             .unit = unit};
    event.header.flags = flags;
    return host->define_event(host, &event);
}

static void see_event(struct heap *self, const pk_event_record *event)
{
    struct source *source = &self->source;
    uint32_t flags = event->header.flags & (PK_EVENT_TRACED | PK_EVENT_EXACT);
    if (!(flags & PK_EVENT_TRACED) || source->is_filtered ||
        strcmp(event->name, PK_ALLOCATIONS) != 0)
        return;
    source->is_active = true;
    source->allocations = event->event;
    source->counts = define_event(self->host, "alloc-count", "count", flags);
    source->live = define_event(self->host, "live-bytes", "bytes", flags);
    source->peak = define_event(self->host, "peak-bytes", "bytes", flags);
    self->host->want_samples(self->host, PK_SAMPLES_SEEN);
}

static void clear_source(struct heap *self)
{
    PK_EACH (process, &self->source.processes)
        pk_table_clear(&process->blocks.table);
    pk_table_clear(&self->source.processes);
    pk_vector_clear(&self->source.in_pause);
    pk_vector_clear(&self->source.gone_since_peak);
    self->source = (struct source){0};
    self->level.time = self->level.value = 0;
}

static pk_error *see_record(void *instance, pk_record *record, uint32_t *drop)
{
    struct heap *self = instance;
    const pk_custom_record *custom = (const pk_custom_record *)record;
    (void)drop;
    switch (record->kind) {
    case PK_RECORD_SAMPLE:
        if (self->source.is_active &&
            ((const pk_sample *)record)->event == self->source.allocations)
            see_allocation(self, (const pk_sample *)record);
        break;
    case PK_RECORD_CUSTOM:
        if (self->source.is_active && strcmp(custom->type, PK_HEAP_CHANGE) == 0 &&
            custom->data.count >= sizeof(pk_heap_change))
            apply_change(self, record->time, record->pid,
                         *(const pk_heap_change *)custom->data.rows);
        break;
    case PK_RECORD_SPAN:
        see_span(self, record);
        break;
    case PK_RECORD_SOURCE:
        clear_source(self);
        self->host->want_samples(self->host, PK_SAMPLES_IGNORED);
        break;
    case PK_RECORD_PROPERTY:
        self->source.is_filtered |= pk_is_untimed_or_filtered(record);
        break;
    case PK_RECORD_EVENT:
        see_event(self, (const pk_event_record *)record);
        break;
    default:
        break;
    }
    return PK_TAKE(self->error);
}

static pk_error *add_level(void *instance, const pk_draft *draft)
{
    const struct heap *self = instance;
    const pk_numbers *highest = &self->level.highest;
    if (!highest->count)
        return NULL;
    size_t size = highest->count * sizeof *highest->rows;
    pk_level *added = draft->allocate(draft, sizeof *added);
    *added = (pk_level){"live heap", "bytes", self->level.step, PK_ARRAY_OF(highest)};
    added->values.rows = memcpy(draft->allocate(draft, size), highest->rows, size);
    draft->report->levels = (pk_array){added, 1, sizeof *added};
    return NULL;
}

static pk_error *create(const pk_host *host, void **instance)
{
    struct heap *self = *instance = PK_NEW(struct heap);
    self->host = host;
    return NULL;
}

static void destroy(void *instance)
{
    struct heap *self = instance;
    clear_source(self);
    pk_vector_clear(&self->level.highest);
    free(self);
}

static const pk_processor PROCESSOR = {
    .size = sizeof(pk_processor),
    .flags = PK_PROCESSOR_DEFAULT | PK_PROCESSOR_ASKS_FOR_SAMPLES,
    .record = see_record,
    .report = add_level,
};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_PROCESSOR,
    .priority = 700,
    .name = "heap",
    .summary = "Derives the count of allocations, live memory and its peak from a recorded heap",
    .create = create,
    .destroy = destroy,
    .processor = &PROCESSOR,
};
