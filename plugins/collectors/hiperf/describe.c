#include "describe.h"

#include <inttypes.h>
#include <profkit/sample.h>

/* Each frame repeats names, which are listed whole with their file. */
#define FRAME_NAME "%.1024s"

static const char *printable(describer *state, const char *name)
{
    return pk_text_printable(name ? name : "", &state->scratch);
}

static const char *keep(describer *state, const char *name)
{
    const char *safe = printable(state, name);
    return pk_arena_text(&state->names, safe, strlen(safe));
}

/* Lists the names under the record's first line, and returns lasting copies. */
static pk_array list_names(describer *state, const char *kind, char *const *names, size_t count)
{
    const char **kept = pk_arena_allocate(&state->names, count * sizeof *kept);
    for (size_t i = 0; i < count; i++) {
        kept[i] = keep(state, names[i]);
        pk_text_append(&state->text, "\n    %s %zu: %s", kind, i, kept[i]);
    }
    return (pk_array){kept, count, sizeof *kept};
}

static const char *name_at(pk_array names, uint32_t index)
{
    return index < names.count ? pk_array_text(names, index) : "[unknown]";
}

static void describe_info(describer *state, const pk_hiperf_info *info)
{
    pk_text_append(&state->text, "info command=%s", printable(state, info->workload_cmd));
    state->events = list_names(state, "event", info->config_name, info->n_config_name);
}

static void describe_file(describer *state, const pk_hiperf_file *file)
{
    known_file *known = pk_table_put(&state->files, &file->id, NULL);
    known->path = keep(state, file->path);
    pk_text_append(&state->text, "file id=%" PRIu32 " path=%s", file->id, known->path);
    known->functions = list_names(state, "function", file->function_name, file->n_function_name);
}

static void describe_frame(describer *state, const pk_hiperf_frame *frame)
{
    const known_file *file =
        frame->has_symbols_file_id ? pk_table_find(&state->files, &frame->symbols_file_id) : NULL;
    uint32_t name = frame->has_function_name_id ? (uint32_t)frame->function_name_id : PK_NONE;
    pk_text_append(&state->text, "\n    0x%" PRIx64 " " FRAME_NAME " (" FRAME_NAME ")",
                   frame->symbols_vaddr, name_at(file ? file->functions : (pk_array){0}, name),
                   file ? file->path : "[unknown]");
    if (frame->has_loaded_vaddr)
        pk_text_append(&state->text, " loaded=0x%" PRIx64, frame->loaded_vaddr);
}

static void describe_sample(describer *state, const pk_hiperf_sample *sample)
{
    pk_text_append(&state->text, "sample time=%" PRIu64 " tid=%" PRIu32 " event=%s weight=%" PRIu64,
                   sample->time, sample->tid, name_at(state->events, sample->config_name_id),
                   sample->event_count);
    size_t shown = PK_MIN(sample->n_callstackframe, PK_STACK_DEPTH_LIMIT);
    for (size_t i = 0; i < shown; i++)
        describe_frame(state, sample->callstackframe[i]);
    if (shown < sample->n_callstackframe)
        pk_text_append(&state->text, "\n    and %zu more frames", sample->n_callstackframe - shown);
}

const char *describe(describer *state, const pk_hiperf_record *record)
{
    state->text.count = 0;
    switch (record->record_type_case) {
    case PK_HIPERF_TYPE(INFO):
        describe_info(state, record->info);
        break;
    case PK_HIPERF_TYPE(FILE):
        describe_file(state, record->file);
        break;
    case PK_HIPERF_TYPE(THREAD):
        pk_text_append(&state->text, "thread pid=%" PRIu32 " tid=%" PRIu32 " name=%s",
                       record->thread->pid, record->thread->tid,
                       printable(state, record->thread->name));
        break;
    case PK_HIPERF_TYPE(SAMPLE):
        describe_sample(state, record->sample);
        break;
    case PK_HIPERF_TYPE(STATISTIC):
        pk_text_append(&state->text, "statistic samples=%" PRIu64 " lost=%" PRIu64,
                       record->statistic->count, record->statistic->lost);
        break;
    default:
        pk_text_append(&state->text, "a record of an unknown type");
    }
    return state->text.rows;
}

void describer_clear(describer *state)
{
    pk_table_clear(&state->files);
    pk_arena_clear(&state->names);
    pk_vector_clear(&state->scratch);
    pk_vector_clear(&state->text);
}
