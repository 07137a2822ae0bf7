#include "samples.h"

#include "locations.h"

#include <inttypes.h>

static void read_stack(locations *code, const pprof_sample *given, pk_import_sample *sample)
{
    sample->stack = PK_IMPORT_ROOT;
    for (size_t i = given->n_location_id; i-- > 0;) {
        uint32_t frame =
            locations_frame(code, given->location_id[i], i + 1 == given->n_location_id);
        if (frame == LOCATION_TRUNCATED)
            sample->truncation = PK_IMPORT_TRUNCATED;
        else if (frame != LOCATION_NO_STACK)
            sample->stack = pk_import_call(code->source->import, sample->stack, frame);
    }
}

/* Returns whether the label is one of the four that profkit writes for a thread. */
static bool describe_thread(const message *source, const char *key, const pprof_label *label,
                            pk_import_thread *thread)
{
    bool is_id = !label->str && label->num > 0 && label->num <= INT32_MAX;
    if (label->str && strcmp(key, "process") == 0)
        thread->process = message_text(source, label->str);
    else if (label->str && strcmp(key, "thread") == 0)
        thread->name = message_text(source, label->str);
    else if (is_id && strcmp(key, "pid") == 0)
        thread->pid = (int32_t)label->num;
    else if (is_id && strcmp(key, "tid") == 0)
        thread->tid = (int32_t)label->num;
    else
        return false;
    return true;
}

static const char *value_of(const message *source, const pprof_label *label)
{
    if (label->str || (!label->num && !label->num_unit))
        return message_text(source, label->str);
    const char *unit = message_text(source, label->num_unit);
    PK_AUTO_FREE char *text = pk_format("%" PRId64 "%s%s", label->num, *unit ? " " : "", unit);
    return pk_import_text(source->import, text);
}

static void read_labels(const message *source, const pprof_sample *given, pk_import_sample *sample)
{
    pk_import *import = source->import;
    pk_import_thread thread = {.pid = -1, .tid = -1};
    bool has_thread = false;
    pk_label labels[PK_LABEL_LIMIT];
    uint32_t count = 0;
    for (size_t i = 0; i < given->n_label && !import->error; i++) {
        const char *key = message_text(source, given->label[i]->key);
        if (describe_thread(source, key, given->label[i], &thread))
            has_thread = true;
        else if (count < PK_LABEL_LIMIT)
            labels[count++] = (pk_label){key, value_of(source, given->label[i])};
        else
            pk_import_fail(import,
                           "the sample has more than the limit of %d labels; take some out with "
                           "`pprof -taghide`",
                           PK_LABEL_LIMIT);
    }
    sample->thread = has_thread ? pk_import_add_thread(import, thread) : 0;
    sample->labels = pk_import_add_labels(import, (pk_array){labels, count, sizeof *labels});
}

static bool check_values(const message *source, const pprof_sample *given)
{
    if (given->n_value != source->profile->n_sample_type)
        pk_import_fail(source->import, "the sample has %zu values for %zu sample types",
                       given->n_value, source->profile->n_sample_type);
    for (size_t i = 0; i < given->n_value; i++)
        if (given->value[i] < 0)
            pk_import_fail(source->import,
                           "the sample has a negative value, as in a difference of two profiles; "
                           "give both of them to `profkit diff`");
    return !source->import->error;
}

static void add_values(pk_import *import, const column_list *events, const int64_t *values,
                       pk_import_sample sample)
{
    PK_EACH (place, events) {
        sample.event = (uint32_t)(place - events->rows);
        if (__builtin_mul_overflow(values[place->weight], place->factor, &sample.weight))
            sample.weight = UINT64_MAX; /* which is refused as too large a sum */
        bool is_counted = place->count != PK_NONE && (sample.weight || place->period == 1);
        sample.count =
            is_counted ? ((uint64_t)values[place->count] + place->period / 2) / place->period : 0;
        pk_import_add_sample(import, sample);
    }
}

void samples_read(message *source, const column_list *events)
{
    PK_AUTO(locations_clear) locations code;
    locations_init(&code, source);
    pk_import_set_place(source->import, "offset");
    for (const pprof_sample *given; (given = message_next_sample(source));) {
        if (!check_values(source, given))
            break;
        pk_import_sample sample = {0};
        read_stack(&code, given, &sample);
        read_labels(source, given, &sample);
        add_values(source->import, events, given->value, sample);
    }
}
