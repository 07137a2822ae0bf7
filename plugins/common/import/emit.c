#include "import/emit.h"

#include "base/batch.h"
#include "base/sort.h"

#define FIRST_TIME 1 /* to the host, time 0 lies before the source */
#define FIRST_STAND_IN_ID (-2)

typedef struct emitter {
    const pk_import *import;
    pk_batch batch;
    pk_error *error;
    uint64_t time;
    PK_TABLE(struct {
        int32_t key;
        uint32_t thread;
    })
    named; /* by tid: the thread whose names it has now */
} emitter;

static void flush(emitter *out)
{
    const pk_host *host = out->import->host;
    if (!out->error)
        out->error = pk_batch_emit(&out->batch, host);
    if (!out->error && out->time)
        out->error = host->advance(host, out->time);
    pk_batch_reset(&out->batch);
}

static void add(emitter *out, const pk_record *record)
{
    pk_batch_add(&out->batch, record);
    if (pk_batch_is_full(&out->batch))
        flush(out);
}

static void add_property(emitter *out, pk_property property)
{
    pk_property_record record = {PK_RECORD_HEADER(pk_property_record, PK_RECORD_PROPERTY),
                                 property.key, property.value};
    record.header.flags = property.flags;
    add(out, &record.header);
}

static void add_definitions(emitter *out)
{
    const pk_import *import = out->import;
    pk_source_record source = {PK_RECORD_HEADER(pk_source_record, PK_RECORD_SOURCE), import->path};
    add(out, &source.header);
    PK_EACH (property, &import->properties)
        add_property(out, *property);
    if (!import->is_timed)
        add_property(out, (pk_property){.key = "untimed", .value = "true"});
    pk_command_record command = {PK_RECORD_HEADER(pk_command_record, PK_RECORD_COMMAND),
                                 {&import->command, 1, sizeof import->command}};
    if (import->command)
        add(out, &command.header);
    PK_EACH (event, &import->events)
        add(out, &event->record.header);
    PK_EACH (record, &import->definitions)
        add(out, *record);
    PK_EACH (frame, &import->frames)
        add(out, &frame->header);
}

static void add_span(emitter *out, uint64_t time, uint32_t flags)
{
    pk_span_record span = PK_RECORD_HEADER(pk_span_record, PK_RECORD_SPAN);
    span.time = out->time = PK_MAX(out->time, FIRST_TIME + time);
    span.flags = flags;
    add(out, &span);
}

static void add_losses(emitter *out)
{
    PK_EACH (event, &out->import->events) {
        pk_loss_record loss = {PK_RECORD_HEADER(pk_loss_record, PK_RECORD_LOSS),
                               .event = event->record.event, .lost = event->lost};
        loss.header.time = out->time;
        if (loss.lost)
            add(out, &loss.header);
    }
}

static void add_name(emitter *out, int32_t pid, int32_t tid, const char *name)
{
    pk_thread_name_record record = {PK_RECORD_HEADER(pk_thread_name_record, PK_RECORD_THREAD_NAME),
                                    name};
    record.header.time = out->time;
    record.header.pid = pid;
    record.header.tid = tid;
    if (name)
        add(out, &record.header);
}

/* Gives a sample the ids of its thread, and names the thread if it has other names now. */
static void set_thread(emitter *out, uint32_t number, pk_record *sample)
{
    const pk_import_thread *thread = &out->import->threads.rows[number - 1].key;
    /* A process gets its name from the thread with its id, so each thread has two stand-ins. */
    int32_t stand_in = FIRST_STAND_IN_ID - 2 * (int32_t)(number - 1);
    sample->tid = thread->tid < 0 ? stand_in : thread->tid;
    sample->pid = thread->pid < 0 && thread->process ? stand_in - 1 : thread->pid;
    uint32_t *named = &pk_table_put(&out->named, &sample->tid, NULL)->thread;
    if (*named == number)
        return;
    *named = number;
    add_name(out, sample->pid, sample->pid, thread->process);
    add_name(out, sample->pid, sample->tid, thread->name);
    if (thread->process && sample->pid != sample->tid)
        pk_table_put(&out->named, &sample->pid, NULL)->thread = 0;
}

static pk_array stack_of(emitter *out, uint32_t stack)
{
    if (stack < out->import->stacks.count)
        return out->import->stacks.rows[stack];
    const pk_import_node *nodes = out->import->nodes.rows;
    /* One frame more than the host keeps tells it that the stack is truncated. */
    uint32_t depth =
        stack == PK_IMPORT_ROOT ? 0 : PK_MIN(nodes[stack].depth, PK_STACK_DEPTH_LIMIT + 1);
    pk_frame_use *uses = pk_batch_allocate(&out->batch, depth * sizeof *uses);
    for (uint32_t i = 0; i < depth; i++, stack = nodes[stack].key.parent)
        uses[i] = (pk_frame_use){.frame = nodes[stack].key.frame};
    return (pk_array){uses, depth, sizeof *uses};
}

static void add_sample(emitter *out, const pk_import_sample *sample)
{
    const pk_import *import = out->import;
    pk_raw_sample_record record = {PK_RECORD_HEADER(pk_raw_sample_record, PK_RECORD_RAW_SAMPLE),
                                   .event = sample->event, .truncation = sample->truncation,
                                   .weight = sample->weight, .samples = sample->count};
    if (import->is_timed) {
        out->time = FIRST_TIME + sample->time;
        record.header.flags = PK_SAMPLE_INTERVAL;
    }
    record.header.time = out->time;
    if (sample->thread)
        set_thread(out, sample->thread, &record.header);
    if (sample->labels)
        record.labels = pk_array_pool_get(&import->label_sets, sample->labels - 1);
    record.symbolic_stack = stack_of(out, sample->stack);
    add(out, &record.header);
}

/* Edge records have addresses, not frames. So each frame gets an address, in all processes. */
static uint64_t address_of(uint32_t frame)
{
    return frame == PK_NONE ? 0 : (frame + UINT64_C(1)) << 4;
}

static void map_frame(emitter *out, const pk_frame_record *frame)
{
    uint64_t start = address_of(frame->frame);
    uint64_t offset = frame->identity.kind == PK_MODULE_ANONYMOUS ? start : frame->offset;
    pk_named_range *range = pk_batch_allocate(&out->batch, sizeof *range);
    *range = (pk_named_range){offset, 1, frame->address, 0, frame->symbols};
    pk_names_record names = {PK_RECORD_HEADER(pk_names_record, PK_RECORD_NAMES),
                             .identity = frame->identity, .ranges = {range, 1, sizeof *range}};
    add(out, &names.header);
    pk_mapping_record mapping = {PK_RECORD_HEADER(pk_mapping_record, PK_RECORD_MAPPING),
                                 .identity = frame->identity, .start = start, .length = 1,
                                 .offset = offset};
    mapping.header.time = out->time;
    add(out, &mapping.header);
}

static void add_edges(emitter *out)
{
    const pk_import *import = out->import;
    PK_AUTO_FREE bool *is_end = pk_allocate(import->frames.count, sizeof *is_end);
    PK_EACH (edge, &import->edges)
        for (size_t i = 0; i < PK_COUNT_OF(edge->frames); i++)
            if (edge->frames[i] != PK_NONE)
                is_end[edge->frames[i]] = true;
    PK_EACH (frame, &import->frames)
        if (is_end[frame->frame])
            map_frame(out, frame);
    PK_EACH (edge, &import->edges) {
        pk_edge_record record = {PK_RECORD_HEADER(pk_edge_record, PK_RECORD_EDGE),
                                 .event = edge->event,
                                 .from = address_of(edge->frames[0]),
                                 .to = address_of(edge->frames[1]),
                                 .count = edge->count,
                                 .mispredicted = edge->mispredicted,
                                 .before = address_of(edge->frames[2]),
                                 .after = address_of(edge->frames[3])};
        record.header.time = out->time;
        record.header.flags = edge->is_range ? PK_EDGE_RANGE : 0;
        if (edge->thread)
            set_thread(out, edge->thread, &record.header);
        add(out, &record.header);
    }
}

pk_error *pk_import_emit(pk_import *import)
{
    if (import->is_timed)
        pk_sort_by_number(&import->samples, time, NULL);
    emitter out = {.import = import};
    add_definitions(&out);
    add_span(&out, 0, 0);
    add_losses(&out);
    for (uint32_t i = 0; i < import->samples.count && !out.error; i++)
        add_sample(&out, &import->samples.rows[i]);
    if (import->edges.count)
        add_edges(&out);
    add_span(&out, import->duration, PK_SPAN_END);
    flush(&out);
    pk_batch_clear(&out.batch);
    pk_table_clear(&out.named);
    return out.error;
}
