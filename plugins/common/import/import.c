#include "import/import.h"

#include "base/system.h"
#include "base/text.h"

#include <inttypes.h>

void pk_import_clear(pk_import *import)
{
    pk_error_destroy(import->error);
    pk_vector_clear(&import->properties);
    pk_vector_clear(&import->events);
    pk_vector_clear(&import->frames);
    pk_table_clear(&import->nodes);
    pk_table_clear(&import->threads);
    pk_array_pool_clear(&import->label_sets);
    pk_vector_clear(&import->samples);
    pk_vector_clear(&import->stacks);
    pk_vector_clear(&import->edges);
    pk_vector_clear(&import->definitions);
    pk_vector_clear(&import->amounts);
    pk_pool_clear(&import->texts);
    pk_arena_clear(&import->arena);
}

void pk_import_set_place(pk_import *import, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(import->place, sizeof import->place, format, arguments);
    va_end(arguments);
    import->position = 0;
}

void pk_import_fail(pk_import *import, const char *format, ...)
{
    if (import->error)
        return;
    va_list arguments;
    va_start(arguments, format);
    import->error = pk_error_create(PK_ERROR_FAILURE, NULL, NULL, format, arguments);
    va_end(arguments);
    if (strcmp(import->place, "offset") == 0)
        import->error = pk_error_wrap(import->error, "offset 0x%" PRIx64, import->position);
    else if (*import->place)
        import->error =
            pk_error_wrap(import->error, "%s %" PRIu64, import->place, import->position);
}

bool pk_import_allows(pk_import *import, uint64_t count, uint64_t limit, const char *what)
{
    if (count > limit)
        pk_import_fail(import, "it has more than the limit of %s %s; profile a shorter run",
                       pk_grouped(limit).text, what);
    return !import->error;
}

static bool allows_text(pk_import *import, const char *text)
{
    import->text_bytes += import->error || !text ? 0 : strlen(text);
    return pk_import_allows(import, import->text_bytes, PK_IMPORT_TEXT_LIMIT,
                            "bytes in all uses of its names and labels");
}

const char *pk_import_text(pk_import *import, const char *text)
{
    return allows_text(import, text) ? pk_intern(&import->texts, text) : "";
}

void pk_import_add_property(pk_import *import, const char *key, const char *value, uint32_t flags)
{
    pk_push(&import->properties, (pk_property){.key = pk_import_text(import, key),
                                               .value = pk_import_text(import, value),
                                               .flags = flags});
}

uint32_t pk_import_add_event(pk_import *import, const char *name, const char *unit, uint32_t flags)
{
    pk_event_record record = {PK_RECORD_HEADER(pk_event_record, PK_RECORD_EVENT),
                              .event = import->events.count, .name = pk_import_text(import, name),
                              .unit = pk_import_text(import, unit)};
    record.header.flags = flags | PK_EVENT_SAMPLED;
    PK_EACH (known, &import->events)
        if (known->record.name == record.name && known->record.unit == record.unit)
            return known->record.event;
    pk_push(&import->events, (pk_import_event){.record = record});
    return record.event;
}

uint32_t pk_import_add_frame(pk_import *import, const pk_frame_record *frame)
{
    if (!pk_import_allows(import, import->frames.count + 1, PK_IMPORT_FRAME_LIMIT, "frames"))
        return 0;
    uint32_t length = frame->symbols.count;
    pk_symbol *chain = pk_arena_allocate(&import->arena, length * sizeof *chain);
    for (uint32_t i = 0; i < length; i++) {
        chain[i] = *PK_ROW(pk_symbol, frame->symbols, i);
        chain[i].name = pk_import_text(import, chain[i].name);
        chain[i].linkage_name = pk_import_text(import, chain[i].linkage_name);
        chain[i].file = pk_import_text(import, chain[i].file);
    }
    pk_frame_record own = {PK_RECORD_HEADER(pk_frame_record, PK_RECORD_FRAME),
                           .frame = import->frames.count,
                           .identity = frame->identity,
                           .offset = frame->offset,
                           .address = frame->address,
                           .symbols = {chain, length, sizeof *chain}};
    own.header.flags = frame->header.flags;
    own.identity.path = pk_import_text(import, own.identity.path);
    pk_push(&import->frames, own);
    return own.frame;
}

uint32_t pk_import_add_symbol(pk_import *import, const char *module, pk_symbol symbol,
                              uint32_t flags)
{
    pk_frame_record frame = {.header.flags = flags,
                             .identity = {.path = module, .kind = PK_MODULE_SYMBOLIC},
                             .symbols = {&symbol, 1, sizeof symbol}};
    return pk_import_add_frame(import, &frame);
}

static bool allows_nodes(pk_import *import)
{
    return pk_import_allows(import, import->nodes.count + import->cut_nodes, PK_IMPORT_NODE_LIMIT,
                            "nodes in its call tree");
}

uint32_t pk_import_call(pk_import *import, uint32_t caller, uint32_t frame)
{
    if (import->error)
        return PK_IMPORT_ROOT;
    bool added;
    pk_import_node wanted = {.key = {caller, frame}};
    uint32_t stack = pk_table_intern(&import->nodes, &wanted.key, &added);
    if (!added)
        return stack;
    pk_import_node above =
        caller == PK_IMPORT_ROOT ? (pk_import_node){0} : import->nodes.rows[caller];
    uint32_t functions = PK_MAX(import->frames.rows[frame].symbols.count, 1);
    import->nodes.rows[stack].depth = above.depth + 1;
    import->nodes.rows[stack].expanded_depth =
        PK_MIN((uint64_t)above.expanded_depth + functions, UINT32_MAX);
    allows_nodes(import);
    return stack;
}

uint32_t pk_import_add_stack(pk_import *import, uint32_t depth, pk_frame_use **uses)
{
    *uses = pk_arena_allocate(&import->arena, depth * sizeof **uses);
    import->frame_uses += depth;
    pk_push(&import->stacks, (pk_array){*uses, depth, sizeof **uses});
    return import->stacks.count - 1;
}

uint32_t pk_import_add_thread(pk_import *import, pk_import_thread thread)
{
    thread.process = pk_import_text(import, thread.process);
    thread.name = pk_import_text(import, thread.name);
    return pk_table_intern(&import->threads, &thread, NULL) + 1;
}

uint32_t pk_import_add_labels(pk_import *import, pk_array labels)
{
    pk_label own[PK_LABEL_LIMIT];
    for (uint32_t i = 0; i < labels.count; i++) {
        const pk_label *label = PK_ROW(pk_label, labels, i);
        own[i] =
            (pk_label){pk_import_text(import, label->key), pk_import_text(import, label->value)};
    }
    pk_array set = {own, labels.count, sizeof *own};
    return set.count ? pk_array_pool_number(&import->label_sets, set) + 1 : 0;
}

void pk_import_add_to_totals(pk_import *import, uint32_t event, uint64_t weight, uint64_t count)
{
    pk_import_event *sums = &import->events.rows[event];
    if (weight > INT64_MAX - sums->total || count > INT64_MAX - sums->count) {
        pk_import_fail(import, "the sum of %s is over the limit of 2^63 - 1; use a coarser unit",
                       sums->record.name);
        return;
    }
    sums->total += weight;
    sums->count += count;
}

/* The host goes through the frames and the texts of each sample again. */
static bool allows_expansion(pk_import *import, const pk_import_sample *sample)
{
    if (sample->stack != PK_IMPORT_ROOT && !import->stacks.count) {
        pk_import_node *node = &import->nodes.rows[sample->stack];
        import->frame_uses += node->expanded_depth;
        /* A stack that loses its outer frames shares no nodes with its callers. */
        if (node->depth > PK_STACK_DEPTH_LIMIT && !node->is_sampled)
            import->cut_nodes += PK_STACK_DEPTH_LIMIT;
        node->is_sampled = true;
    }
    if (sample->labels) {
        pk_array labels = pk_array_pool_get(&import->label_sets, sample->labels - 1);
        PK_EACH_ROW (pk_label, label, labels)
            if (!allows_text(import, label->key) || !allows_text(import, label->value))
                return false;
    }
    const pk_import_thread *thread =
        sample->thread ? &import->threads.rows[sample->thread - 1].key : NULL;
    return (!thread ||
            (allows_text(import, thread->process) && allows_text(import, thread->name))) &&
           allows_nodes(import) &&
           pk_import_allows(import, import->frame_uses, PK_IMPORT_FRAME_USE_LIMIT,
                            "frames in the stacks of all its samples");
}

void pk_import_add_sample(pk_import *import, pk_import_sample sample)
{
    if ((!sample.weight && !sample.count) ||
        !pk_import_allows(import, import->samples.count + 1, PK_IMPORT_SAMPLE_LIMIT, "samples") ||
        !allows_expansion(import, &sample))
        return;
    sample.count = PK_MAX(sample.count, 1);
    pk_import_add_to_totals(import, sample.event, sample.weight, sample.count);
    pk_push(&import->samples, sample);
}

uint64_t pk_import_time_unit(const char *unit)
{
    static const char *const spellings[][3] = {
        {"nanoseconds", "nanosecond", "ns"},
        {"microseconds", "microsecond", "us"},
        {"milliseconds", "millisecond", "ms"},
        {"seconds", "second", "s"},
    };
    uint64_t nanoseconds = 1;
    for (size_t i = 0; i < PK_COUNT_OF(spellings); i++, nanoseconds *= 1000)
        for (size_t j = 0; j < PK_COUNT_OF(*spellings); j++)
            if (strcmp(unit, spellings[i][j]) == 0)
                return nanoseconds;
    return 0;
}
