#include "recent.h"

/* A sample is dropped after five half-lives. */
#define FAINTEST (RECENT_SCALE / 32)

/* Each holds the new index + 1 of what has been copied. */
struct copying {
    struct recent *to;
    const pk_report *from;
    uint32_t *nodes;
    uint32_t *frames;
};

static pk_line copy_line(const struct copying *copying, const pk_line *line)
{
    const pk_function *function = pk_report_function(copying->from, line->function);
    return (pk_line){line->file, line->line,
                     pk_table_intern(&copying->to->functions, function, NULL)};
}

static uint32_t copy_frame(const struct copying *copying, uint32_t index)
{
    struct recent *to = copying->to;
    if (copying->frames[index])
        return copying->frames[index] - 1;
    const pk_frame *frame = pk_report_frame(copying->from, index);
    struct frame_key key = {frame->offset, frame->code_epoch,
                            copy_line(copying, pk_frame_line(copying->from, frame, 0)),
                            frame->flags, frame->line_count};
    bool added;
    copying->frames[index] = pk_table_intern(&to->frame_keys, &key, &added) + 1;
    if (added) {
        pk_push(&to->frames, *frame)->first_line = to->lines.count;
        for (uint32_t depth = 0; depth < frame->line_count; depth++)
            pk_push(&to->lines, copy_line(copying, pk_frame_line(copying->from, frame, depth)));
    }
    return copying->frames[index] - 1;
}

static uint32_t copy_stack(const struct copying *copying, uint32_t index)
{
    if (index == PK_NONE)
        return PK_NONE;
    if (!copying->nodes[index]) {
        const pk_node *node = pk_report_node(copying->from, index);
        pk_node copy = {copy_stack(copying, node->parent), copy_frame(copying, node->frame)};
        copying->nodes[index] = pk_table_intern(&copying->to->nodes, &copy, NULL) + 1;
    }
    return copying->nodes[index] - 1;
}

static void copy_weights(struct recent *to, const pk_report *from, double factor)
{
    PK_AUTO_FREE uint32_t *nodes = pk_allocate(from->nodes.count, sizeof *nodes);
    PK_AUTO_FREE uint32_t *frames = pk_allocate(from->frames.count, sizeof *frames);
    PK_EACH_ROW (pk_weight, weight, from->weights) {
        uint64_t samples = (uint64_t)(factor * (double)PK_MAX(weight->samples, 1));
        if (samples < FAINTEST || weight->event >= to->events.count)
            continue;
        const pk_thread *thread = pk_report_thread(from, weight->thread);
        pk_thread plain;
        memset(&plain, 0, sizeof plain); /* it is a key, and has padding on a 32-bit machine */
        plain.comm = thread->comm;
        plain.process = thread->process;
        plain.pid = thread->pid;
        plain.tid = thread->tid;
        plain.cpu = -1;
        uint32_t key[3] = {copy_stack(&(struct copying){to, from, nodes, frames}, weight->stack),
                           pk_table_intern(&to->threads, &plain, NULL), weight->event};
        uint32_t index = pk_table_intern(&to->weight_keys, &key, NULL);
        if (index == to->weights.count)
            pk_push(&to->weights, (pk_weight){.stack = key[0], .thread = key[1], .event = key[2]});
        uint64_t faded = (uint64_t)(factor * (double)weight->weight);
        to->weights.rows[index].samples += samples;
        to->weights.rows[index].weight += faded;
        to->events.rows[weight->event].base += faded;
    }
}

struct recent *recent_create(const struct recent *earlier, double fading, const pk_report *snapshot,
                             double seconds)
{
    struct recent *self = PK_NEW(struct recent);
    self->seconds = seconds + (earlier ? fading * earlier->seconds : 0);
    PK_EACH_ROW (pk_event, event, snapshot->events)
        pk_push(&self->events, *event)->base = 0;
    PK_EACH_ROW (uint32_t, event, snapshot->shown_events)
        pk_push(&self->shown_events, *event);
    PK_EACH_ROW (const pk_module *, module, snapshot->modules)
        pk_push(&self->modules, *module);
    if (earlier)
        copy_weights(self, &earlier->report, fading);
    copy_weights(self, snapshot, RECENT_SCALE);
    self->report = (pk_report){
        .size = sizeof(pk_report),
        .main_event = snapshot->main_event,
        .view = snapshot->view,
        .events = PK_ARRAY_OF(&self->events),
        .shown_events = PK_ARRAY_OF(&self->shown_events),
        .modules = PK_ARRAY_OF(&self->modules),
        .threads = PK_ARRAY_OF(&self->threads),
        .functions = PK_ARRAY_OF(&self->functions),
        .lines = PK_ARRAY_OF(&self->lines),
        .frames = PK_ARRAY_OF(&self->frames),
        .nodes = PK_ARRAY_OF(&self->nodes),
        .weights = PK_ARRAY_OF(&self->weights),
    };
    return self;
}

void recent_destroy(struct recent *self)
{
    if (!self)
        return;
    pk_vector_clear(&self->events);
    pk_vector_clear(&self->shown_events);
    pk_vector_clear(&self->modules);
    pk_table_clear(&self->threads);
    pk_table_clear(&self->functions);
    pk_vector_clear(&self->lines);
    pk_vector_clear(&self->frames);
    pk_table_clear(&self->frame_keys);
    pk_table_clear(&self->nodes);
    pk_vector_clear(&self->weights);
    pk_table_clear(&self->weight_keys);
    free(self);
}
