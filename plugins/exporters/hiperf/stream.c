#include "stream.h"

#include "base/table.h"
#include "protobuf/hiperf_stream.h"
#include "protobuf/message.h"

typedef struct PK_UNPADDED name_key {
    const char *name;
    uint64_t module;
} name_key;

typedef struct symbol_file {
    uint32_t key; /* the module */
    PK_VECTOR(char *) names;
} symbol_file;

/* Where a function is in the file records. */
typedef struct function_place {
    uint32_t file; /* PK_NONE outside every module */
    int32_t name;  /* -1 if it has none */
} function_place;

typedef struct stream_writer {
    FILE *stream;
    const pk_report *report;
    pk_arena arena;
    pk_bytes packed;
    uint64_t written;       /* samples */
    uint32_t *config_ids;   /* by event; PK_NONE if it is not written */
    function_place *places; /* by function */
    PK_TABLE(struct {
        int32_t key; /* a tid */
        uint32_t thread;
    })
    announced;
    PK_VECTOR(pk_hiperf_frame) frames;
    PK_VECTOR(pk_hiperf_frame *) frame_pointers;
} stream_writer;

static void write_record(stream_writer *out, const pk_hiperf_record *record)
{
    out->packed.count = 0;
    pk_message_pack(&record->base, &out->packed);
    fwrite(&out->packed.count, sizeof(uint32_t), 1, out->stream);
    fwrite(out->packed.rows, 1, out->packed.count, out->stream);
}

#define WRITE_RECORD(out, TYPE, field, message)                   \
    do {                                                          \
        pk_hiperf_record record_ = PK_HIPERF_INIT(HIPERF_RECORD); \
        record_.record_type_case = PK_HIPERF_TYPE(TYPE);          \
        record_.field = (message);                                \
        write_record((out), &record_);                            \
    } while (0)

static void write_info(stream_writer *out)
{
    const pk_report *report = out->report;
    PK_AUTO_VECTOR PK_VECTOR(char *) names = {0};
    for (uint32_t i = 0; i < report->events.count; i++)
        out->config_ids[i] = PK_NONE;
    PK_EACH_ROW (uint32_t, index, report->shown_events) {
        const pk_event *event = pk_report_event(report, *index);
        if (!(event->flags & PK_EVENT_SAMPLED) || (event->flags & PK_EVENT_DERIVED))
            continue;
        out->config_ids[*index] = names.count;
        pk_push(&names, pk_message_event_name(&out->arena, event));
    }

    pk_hiperf_info info = PK_HIPERF_INIT(REPORT_INFO);
    info.n_config_name = names.count;
    info.config_name = names.rows;
    if (report->sources.count)
        info.workload_cmd = pk_message_command(&out->arena, PK_ROW(pk_source, report->sources, 0));
    WRITE_RECORD(out, INFO, info, &info);
}

static int by_path_and_name(const void *a, const void *b, void *report)
{
    const pk_function *first = pk_report_function(report, *(const uint32_t *)a);
    const pk_function *second = pk_report_function(report, *(const uint32_t *)b);
    int order = strcmp(pk_report_module(report, first->module)->identity.path,
                       pk_report_module(report, second->module)->identity.path);
    return order ? order : strcmp(first->name, second->name);
}

/* The report's own list depends on the other exporters, and has what the filters have dropped. */
static pk_indexes list_used_functions(const pk_report *report)
{
    PK_AUTO_FREE bool *used = pk_allocate(report->functions.count, sizeof *used);
    PK_AUTO_FREE bool *visited = pk_allocate(report->nodes.count, sizeof *visited);
    PK_EACH_ROW (pk_weight, weight, report->weights) {
        for (uint32_t at = weight->stack; at != PK_NONE && !visited[at];) {
            const pk_node *node = pk_report_node(report, at);
            const pk_frame *frame = pk_report_frame(report, node->frame);
            for (uint32_t depth = 0; depth < frame->line_count; depth++)
                used[pk_frame_line(report, frame, depth)->function] = true;
            visited[at] = true;
            at = node->parent;
        }
    }
    pk_indexes list = {0};
    for (uint32_t i = 0; i < report->functions.count; i++)
        if (used[i])
            pk_push(&list, i);
    if (list.count)
        qsort_r(list.rows, list.count, sizeof *list.rows, by_path_and_name, (void *)report);
    return list;
}

static void write_files(stream_writer *out)
{
    const pk_report *report = out->report;
    PK_AUTO_TABLE PK_TABLE(symbol_file) files = {0};
    PK_AUTO_TABLE PK_TABLE(struct {
        name_key key;
        int32_t index;
    }) known = {0};
    PK_AUTO_VECTOR pk_indexes used = list_used_functions(report);
    PK_EACH (number, &used) {
        uint32_t i = *number;
        const pk_function *function = pk_report_function(report, i);
        out->places[i] = (function_place){PK_NONE, -1};
        if (pk_report_module(report, function->module)->identity.kind == PK_MODULE_UNMAPPED)
            continue;
        out->places[i].file = pk_table_intern(&files, &function->module, NULL);
        if (function->flags & PK_FUNCTION_UNNAMED)
            continue;
        symbol_file *file = &files.rows[out->places[i].file];
        bool added;
        name_key key = {function->name, function->module};
        int32_t *index = &pk_table_put(&known, &key, &added)->index;
        if (added) {
            *index = (int32_t)file->names.count;
            pk_push(&file->names, pk_message_text(&out->arena, function->name));
        }
        out->places[i].name = *index;
    }

    PK_EACH (listed, &files) {
        pk_hiperf_file file = PK_HIPERF_INIT(SYMBOL_TABLE_FILE);
        file.has_id = true;
        file.id = listed - files.rows;
        file.path =
            pk_message_text(&out->arena, pk_report_module(report, listed->key)->identity.path);
        file.n_function_name = listed->names.count;
        file.function_name = listed->names.rows;
        WRITE_RECORD(out, FILE, file, &file);
        pk_vector_clear(&listed->names);
    }
}

/* A sample has only a tid, so a thread record goes before it whenever the rest has changed. */
static void announce_thread(stream_writer *out, uint32_t index)
{
    const pk_thread *thread = pk_report_thread(out->report, index);
    bool added;
    uint32_t *last = &pk_table_put(&out->announced, &thread->tid, &added)->thread;
    const pk_thread *before = pk_report_thread(out->report, *last);
    if (!added && before->pid == thread->pid && before->comm == thread->comm)
        return;
    *last = index;

    pk_hiperf_thread info = PK_HIPERF_INIT(VIRTUAL_THREAD_INFO);
    info.has_tid = thread->tid >= 0;
    info.tid = thread->tid;
    info.has_pid = thread->pid >= 0;
    info.pid = thread->pid;
    info.name = pk_message_text(&out->arena, thread->comm);
    WRITE_RECORD(out, THREAD, thread, &info);
}

static void list_frames(stream_writer *out, uint32_t stack)
{
    out->frames.count = out->frame_pointers.count = 0;
    for (pk_walk walk = pk_walk_start(out->report, stack); pk_walk_next(&walk);) {
        function_place place = out->places[walk.line->function];
        pk_hiperf_frame frame = PK_HIPERF_INIT(CALL_STACK_SAMPLE__CALL_STACK_FRAME);
        uint32_t kind = pk_report_module(out->report, walk.frame->module)->identity.kind;
        frame.has_symbols_vaddr = kind != PK_MODULE_MARKER && kind != PK_MODULE_SYMBOLIC;
        frame.symbols_vaddr = walk.frame->address + !!(walk.frame->flags & PK_FRAME_CALLER);
        frame.has_symbols_file_id = place.file != PK_NONE;
        frame.symbols_file_id = place.file;
        frame.has_function_name_id = true;
        frame.function_name_id = place.name;
        pk_push(&out->frames, frame);
    }
    PK_EACH (frame, &out->frames)
        pk_push(&out->frame_pointers, frame);
}

static void write_sample(stream_writer *out, const pk_replayed_sample *kept)
{
    announce_thread(out, kept->thread);
    list_frames(out, kept->stack);
    int32_t tid = pk_report_thread(out->report, kept->thread)->tid;
    pk_hiperf_sample sample = PK_HIPERF_INIT(CALL_STACK_SAMPLE);
    sample.has_time = sample.has_event_count = sample.has_config_name_id = true;
    sample.time = kept->time;
    sample.event_count = kept->weight;
    sample.config_name_id = out->config_ids[kept->event];
    sample.has_tid = tid >= 0;
    sample.tid = tid;
    sample.n_callstackframe = out->frame_pointers.count;
    sample.callstackframe = out->frame_pointers.rows;
    WRITE_RECORD(out, SAMPLE, sample, &sample);
}

static pk_error *write_samples(void *context, pk_array samples)
{
    stream_writer *out = context;
    PK_EACH_ROW (pk_replayed_sample, sample, samples) {
        if (out->config_ids[sample->event] != PK_NONE) {
            write_sample(out, sample);
            out->written++;
        }
    }
    return NULL;
}

static void write_statistic(stream_writer *out)
{
    pk_hiperf_statistic statistic = PK_HIPERF_INIT(SAMPLE_STATISTIC);
    statistic.has_count = statistic.has_lost = true;
    statistic.count = out->written;
    for (uint32_t i = 0; i < out->report->events.count; i++)
        if (out->config_ids[i] != PK_NONE)
            statistic.lost += pk_report_event(out->report, i)->lost;
    WRITE_RECORD(out, STATISTIC, statistic, &statistic);
}

pk_error *write_stream(const pk_host *host, const pk_report *report, uint64_t *written)
{
    FILE *stream = host->output(host)->stream;
    stream_writer out = {.stream = stream, .report = report};
    out.config_ids = pk_arena_allocate(&out.arena, report->events.count * sizeof *out.config_ids);
    out.places = pk_arena_allocate(&out.arena, report->functions.count * sizeof *out.places);

    fputs(PK_HIPERF_MAGIC, stream);
    fwrite(&(uint16_t){PK_HIPERF_VERSION}, sizeof(uint16_t), 1, stream);
    write_info(&out);
    write_files(&out);
    pk_error *error = host->replay(host, write_samples, &out);
    write_statistic(&out);
    *written = out.written;
    fwrite(&(uint32_t){0}, sizeof(uint32_t), 1, stream);

    pk_arena_clear(&out.arena);
    pk_vector_clear(&out.packed);
    pk_table_clear(&out.announced);
    pk_vector_clear(&out.frames);
    pk_vector_clear(&out.frame_pointers);
    return error;
}
