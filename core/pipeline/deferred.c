#include "pipeline/deferred.h"

#include "pipeline/records.h"

#include <errno.h>

/* In the file, a packed record follows each of these. */
struct entry {
    uint64_t size;
    pk_replayed_sample row;
};

struct playback {
    struct instance *exporter;
    const struct report *report;
    pk_error *error;
    bool *is_defined; /* by frame, in the current source */
    PK_VECTOR(pk_frame_use) uses;
    pk_numbers addresses[2]; /* the kernel's and the user's */
};

static pk_raw_sample_record raw_form_of(const pk_sample *sample)
{
    pk_raw_sample_record raw = *sample->raw;
    raw.header = sample->header;
    raw.header.size = sizeof raw;
    raw.header.kind = PK_RECORD_RAW_SAMPLE;
    raw.truncation = sample->truncation;
    raw.code_epoch = sample->code_epoch;
    raw.kernel_stack = sample->kernel_stack;
    raw.user_stack = sample->user_stack;
    raw.labels = sample->labels;
    return raw;
}

void deferred_keep(struct run *run, const pk_record *record, const pk_replayed_sample *row)
{
    /* Names come from the view, since a processor may have changed them. */
    if (record->kind == PK_RECORD_NAMES || record->kind == PK_RECORD_FRAME)
        return;
    union any_record copy;
    if (record->kind == PK_RECORD_SAMPLE)
        copy.raw_sample = raw_form_of((const pk_sample *)record);
    else
        memcpy(&copy, record, record->size);
    if (!record_is_timed(record))
        record_intern_texts(&copy, &run->profile);
    struct entry entry = {record_packed_size(&copy), *row};
    PK_AUTO_FREE pk_record *packed = pk_allocate(entry.size, 1);
    record_pack(&copy, packed);
    spool_write(run, &run->deferred, &entry, sizeof entry);
    spool_write(run, &run->deferred, packed, entry.size);
}

static void send(struct playback *playback, const pk_record *record)
{
    const struct instance *exporter = playback->exporter;
    if (!playback->error)
        playback->error = exporter->plugin->exporter.records(exporter->self,
                                                             (pk_array){&record, 1, sizeof record});
}

static void define_frame(struct playback *playback, uint32_t index)
{
    const pk_report *report = &playback->report->shared;
    const pk_frame *frame = pk_report_frame(report, index);
    const pk_module *module = pk_report_module(report, frame->module);
    PK_AUTO_VECTOR PK_VECTOR(pk_symbol) chain = {0};
    for (uint32_t i = 0; i < frame->line_count && frame->flags & PK_FRAME_SYMBOLIC; i++)
        pk_push(&chain, pk_line_symbol(report, pk_frame_line(report, frame, i)));
    pk_frame_record record = {PK_RECORD_HEADER(pk_frame_record, PK_RECORD_FRAME),
                              index,
                              0,
                              module->identity,
                              frame->offset,
                              frame->address,
                              frame->code_epoch,
                              PK_ARRAY_OF(&chain)};
    record.header.pid = module->pid;
    record.header.flags = frame->flags;
    playback->is_defined[index] = true;
    send(playback, &record.header);
}

/* Keeps the addresses of the frames that the view has kept, for tools that read only addresses. */
static void drop_hidden_addresses(struct playback *playback, pk_sample *sample, uint32_t old_stack)
{
    const struct profile *profile = playback->report->profile;
    pk_array *stacks[] = {&sample->kernel_stack, &sample->user_stack};
    uint32_t matched = 0;
    for (int side = 0; side < 2; side++) {
        playback->addresses[side].count = 0;
        for (uint32_t i = 0; i < stacks[side]->count && !sample->symbolic_stack.count &&
                             matched < playback->uses.count;
             i++) {
            const pk_node *node = &profile->tree.nodes.rows[old_stack];
            const struct frame_key *old = &profile->frames.rows[node->frame].key;
            const pk_frame *kept =
                pk_report_frame(&playback->report->shared, playback->uses.rows[matched].frame);
            old_stack = node->parent;
            if (kept->module != old->module || kept->offset != old->offset)
                continue;
            /* All but the first of a stack are return addresses, which lie after their calls. */
            uint64_t address = *PK_ROW(uint64_t, *stacks[side], i) - (i > 0);
            pk_push(&playback->addresses[side], address + (playback->addresses[side].count > 0));
            matched++;
        }
        *stacks[side] = PK_ARRAY_OF(&playback->addresses[side]);
    }
}

/* For a stack that no longer follows from its addresses. */
static void spell_out_stack(struct playback *playback, pk_sample *sample, uint32_t old_stack)
{
    const pk_report *report = &playback->report->shared;
    playback->uses.count = 0;
    for (uint32_t node = sample->stack; node != PK_NONE;
         node = pk_report_node(report, node)->parent) {
        uint32_t frame = pk_report_node(report, node)->frame;
        if (pk_frame_function(report, pk_report_frame(report, frame))->flags & PK_FUNCTION_MARKER &&
            pk_report_node(report, node)->parent == PK_NONE) {
            sample->truncation = (uint32_t)pk_report_frame(report, frame)->offset;
            break;
        }
        if (!playback->is_defined[frame])
            define_frame(playback, frame);
        pk_push(&playback->uses, (pk_frame_use){.frame = frame});
    }
    drop_hidden_addresses(playback, sample, old_stack);
    sample->symbolic_stack = PK_ARRAY_OF(&playback->uses);
    sample->header.flags |= PK_SAMPLE_SYMBOLIC_ONLY;
}

static void play_sample(struct playback *playback, pk_raw_sample_record *raw,
                        pk_replayed_sample row)
{
    uint32_t old_stack = row.stack;
    bool is_changed = raw->header.flags & PK_SAMPLE_SYMBOLIC_ONLY || raw->symbolic_stack.count;
    if (!report_follow_sample(playback->report, &row, &is_changed))
        return;
    pk_sample sample = {raw->header,
                        row.event,
                        row.stack,
                        row.thread,
                        raw->truncation,
                        row.weight,
                        row.samples,
                        raw->code_epoch,
                        pk_report_thread(&playback->report->shared, row.thread)->comm,
                        raw->kernel_stack,
                        raw->user_stack,
                        raw,
                        raw->symbolic_stack,
                        raw->labels,
                        {0}};
    sample.header.size = sizeof sample;
    sample.header.kind = PK_RECORD_SAMPLE;
    if (is_changed) {
        spell_out_stack(playback, &sample, old_stack);
        raw->registers.count = raw->stack_copy.count = raw->memory_ranges.count = 0;
    }
    raw->event = row.event;
    send(playback, &sample.header);
}

static void play(struct playback *playback, union any_record *record, pk_replayed_sample row)
{
    bool saves = playback->exporter->plugin->exporter.flags & PK_EXPORTER_SAVES_DERIVED;
    uint32_t kind = record->header.kind;
    uint32_t *event = kind == PK_RECORD_EVENT ? &record->event.event : record_event_field(record);
    if (event &&
        ((*event & DERIVED_EVENT && !saves) || !report_follow_event(playback->report, event)))
        return;
    if (kind == PK_RECORD_RAW_SAMPLE)
        play_sample(playback, &record->raw_sample, row);
    else if (kind != PK_RECORD_EDGE || report_follow_sample(playback->report, &row, &(bool){false}))
        send(playback, &record->header);
    if (kind != PK_RECORD_SOURCE)
        return;
    memset(playback->is_defined, 0, playback->report->shared.frames.count);
    pk_property_record filtered = {PK_RECORD_HEADER(pk_property_record, PK_RECORD_PROPERTY),
                                   "filtered", "true"};
    if (saves)
        send(playback, &filtered.header);
}

pk_error *deferred_play(struct instance *exporter, const struct report *report)
{
    struct spool *spool = &exporter->run->deferred;
    PK_AUTO_FREE bool *is_defined = pk_allocate(report->shared.frames.count, sizeof(bool));
    struct playback playback = {.exporter = exporter,
                                .report = report,
                                .error = spool_rewind(spool),
                                .is_defined = is_defined};
    PK_AUTO_VECTOR pk_bytes packed = {0};
    for (struct entry entry; !playback.error && fread(&entry, sizeof entry, 1, spool->file);) {
        if (!fread(pk_reserve(&packed, PK_MAX(entry.size, sizeof(union any_record))), entry.size, 1,
                   spool->file))
            break;
        record_link((pk_record *)packed.rows);
        play(&playback, (union any_record *)packed.rows, entry.row);
    }
    if (!playback.error && ferror(spool->file))
        playback.error = pk_fail_temporary(errno);
    pk_vector_clear(&playback.uses);
    pk_vector_clear(&playback.addresses[0]);
    pk_vector_clear(&playback.addresses[1]);
    return playback.error;
}
