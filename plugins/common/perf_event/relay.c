#include "perf_event/relay.h"

#include "perf_event/drain.h"

static void add_streams(pk_relay *relay, const pk_attachment *attachment)
{
    uint32_t first = relay->decoder.streams.count;
    PK_EACH (request, &attachment->requests)
        pk_perf_add_stream(&relay->decoder, &request->attr, request->event);
    PK_EACH (handle, &attachment->handles)
        pk_perf_add_id(&relay->decoder, first + handle->request, pk_handle_id(handle));
}

void pk_relay_init(pk_relay *relay, const pk_host *host, const pk_attachment *samples,
                   const pk_attachment *tracker)
{
    const struct perf_event_attr *attr = &samples->requests.rows[0].attr;
    *relay = (pk_relay){.host = host,
                        .samples = samples,
                        .inherits = attr->inherit || !pk_target_is_threads(samples->target),
                        .decoder = {.wants = host->wants, .members_come_apart = true},
                        .describer = {.host = host, .batch = &relay->decoder.batch},
                        .kernel_counts_losses = attr->read_format & PK_PERF_FORMAT_LOST};
    add_streams(relay, tracker);
    add_streams(relay, samples);
}

pk_error *pk_relay_describe(pk_relay *relay, pk_held_files *files)
{
    PK_EACH (request, &relay->samples->requests) {
        if (!request->attr.exclude_kernel) {
            pk_describe_kernel(&relay->describer);
            break;
        }
    }
    PK_AUTO_VECTOR pk_ids described = {0};
    pk_error *error = pk_describe_target(&relay->describer, relay->samples, files, &described);
    PK_EACH (pid, &described)
        pk_table_put(&relay->known_pids, pid, NULL);
    return error;
}

/* A thread that both inherited an event and got its own has two ids for it. The first counts. */
static bool is_duplicate(pk_relay *relay, const struct perf_event_header *header,
                         const pk_record *record)
{
    const uint64_t *words = (const uint64_t *)header;
    uint64_t id = words[header->type == PERF_RECORD_SAMPLE ? 1 : header->size / sizeof *words - 1];
    pk_thread_stream key = {record->tid, record->cpu,
                            pk_table_find(&relay->decoder.ids, &id)->stream};
    __auto_type fork = pk_table_find(&relay->forks, &record->tid);
    __auto_type kept = pk_table_put(&relay->kept_ids, &key, NULL);
    if (!kept->id || (fork && kept->chosen_at < fork->time && fork->time <= record->time)) {
        kept->id = id;
        kept->chosen_at = record->time;
    }
    return kept->id != id;
}

/* The kernel tells nothing of a process that is moved into the cgroup. */
static void describe_if_new(pk_relay *relay, const pk_record *record)
{
    bool added;
    pk_table_put(&relay->known_pids, &record->pid, &added);
    if (added && record->pid > 0)
        pk_describe_process(&relay->describer, &relay->joined_files, record->pid, relay->watermark);
}

static void follow_cgroup(pk_relay *relay, const pk_record *record)
{
    const pk_fork_record *fork = (const pk_fork_record *)record;
    bool described_by_kernel =
        (record->kind == PK_RECORD_THREAD_NAME && record->flags & PK_THREAD_EXEC) ||
        (record->kind == PK_RECORD_FORK && pk_table_find(&relay->known_pids, &fork->parent_pid));
    if (described_by_kernel)
        pk_table_put(&relay->known_pids, &record->pid, NULL);
    else if (record->kind == PK_RECORD_RAW_SAMPLE)
        describe_if_new(relay, record);
}

/* Most processes with unreadable mappings never run, so this warns only once one is sampled. */
static void warn_if_unreadable(pk_relay *relay, const pk_record *record)
{
    __auto_type process = pk_table_find(&relay->describer.unreadable, &record->pid);
    if (!process || !process->should_warn)
        return;
    if (record->kind == PK_RECORD_RAW_SAMPLE)
        pk_log(relay->host, PK_LOG_WARNING,
               "the code of some processes has no names: reading /proc/PID/maps takes their user, "
               "root or CAP_SYS_PTRACE");
    bool runs_new_program = record->kind == PK_RECORD_THREAD_NAME && record->flags & PK_THREAD_EXEC;
    process->should_warn = record->kind != PK_RECORD_RAW_SAMPLE && !runs_new_program;
}

/* The tracker also sees the threads that are not sampled, because they map code for the others. */
static bool is_of_target(const pk_relay *relay, const pk_record *record)
{
    return relay->inherits || pk_table_find(&relay->samples->threads, &record->tid);
}

/* Completes a record that has just been decoded from `header`. False if it is to be dropped. */
static bool complete_record(pk_relay *relay, const struct perf_event_header *header,
                            pk_record *record)
{
    if (relay->samples->target->cgroup)
        follow_cgroup(relay, record);
    warn_if_unreadable(relay, record);
    switch (record->kind) {
    case PK_RECORD_RAW_SAMPLE:
    case PK_RECORD_SWITCH:
        return !relay->samples->raced || !is_duplicate(relay, header, record);
    case PK_RECORD_MAPPING:
        pk_describe_content(&relay->describer, (pk_mapping_record *)record,
                            PK_TAKE(relay->next_file));
        return true;
    case PK_RECORD_LOSS:
        relay->saw_loss = relay->losses_are_new = true;
        return header->type != PERF_RECORD_LOST || !relay->kernel_counts_losses;
    case PK_RECORD_FORK:
        if (relay->samples->raced)
            pk_table_put(&relay->forks, &record->tid, NULL)->time = record->time;
        return is_of_target(relay, record);
    case PK_RECORD_EXIT:
    case PK_RECORD_THREAD_NAME:
        return is_of_target(relay, record);
    default:
        return true;
    }
}

/* Returns the record that takes the sample's place, or NULL. */
static pk_record *complete_by_hook(pk_relay *relay, pk_raw_sample_record *sample)
{
    pk_batch *batch = &relay->decoder.batch;
    enum pk_sample_fate fate = relay->hooks->complete_sample(relay->hooks->self, sample, batch);
    if (fate != PK_SAMPLE_LOST)
        return fate == PK_SAMPLE_KEPT ? &sample->header : NULL;
    relay->saw_loss = true;
    pk_loss_record *loss = pk_batch_allocate(batch, sizeof *loss);
    *loss = (pk_loss_record){PK_RECORD_HEADER(pk_loss_record, PK_RECORD_LOSS),
                             .event = sample->event, .lost = 1};
    loss->header.time = sample->header.time;
    return &loss->header;
}

/* Each counter that was read gets a sample with the same stack. */
static void add_member_samples(pk_relay *relay, const pk_record *leader)
{
    PK_EACH (member, &relay->decoder.member_weights) {
        pk_raw_sample_record *sample = pk_batch_add(&relay->decoder.batch, leader);
        sample->event = member->event;
        sample->weight = member->weight;
        sample->branches.count = sample->payload.count = 0;
        pk_coverage_add(&relay->coverage, &sample->header);
    }
}

static pk_error *relay_record(pk_relay *relay, const struct perf_event_header *header)
{
    if (relay->hooks && relay->hooks->take_record(relay->hooks->self, header))
        return NULL;
    pk_batch *batch = &relay->decoder.batch;
    uint32_t before = batch->records.count;
    pk_error *error =
        pk_perf_decode(&relay->decoder, pk_cursor_over(header, header->size, 0), NULL);
    if (error || batch->records.count == before)
        return error;
    /* The decoder added one record. Take it out, so that module records can go before it. */
    pk_record *record = batch->records.rows[--batch->records.count];
    bool is_hooked = relay->hooks && record->kind == PK_RECORD_RAW_SAMPLE;
    if (complete_record(relay, header, record) &&
        (!is_hooked || (record = complete_by_hook(relay, (pk_raw_sample_record *)record)))) {
        pk_coverage_add(&relay->coverage, record);
        pk_push(&batch->records, record);
        if (record->kind == PK_RECORD_RAW_SAMPLE)
            add_member_samples(relay, record);
        pk_describe_moved_text(&relay->describer, &relay->joined_files, record);
    }
    return is_hooked || pk_batch_is_full(batch) ? pk_batch_emit(batch, relay->host) : NULL;
}

pk_error *pk_relay_records(pk_relay *relay, const pk_bytes *records)
{
    pk_batch *batch = &relay->decoder.batch;
    PK_EACH_TAKEN(header, records)
    {
        const pk_drain_note *note = (const pk_drain_note *)header;
        pk_error *error = NULL;
        if (header->type == PK_NOTE_FILE) {
            relay->next_file = note->file;
        } else if (header->type != PK_NOTE_WATERMARK) {
            error = relay_record(relay, header);
        } else if (note->time > relay->watermark && !(error = pk_batch_emit(batch, relay->host))) {
            relay->watermark = note->time;
            error = relay->host->advance(relay->host, note->time);
        }
        if (error)
            return error;
    }
    return pk_batch_emit(batch, relay->host);
}

void pk_relay_clear(pk_relay *relay)
{
    pk_perf_decoder_clear(&relay->decoder);
    pk_table_clear(&relay->describer.unreadable);
    pk_code_history_clear(&relay->describer.code_history);
    pk_vector_clear(&relay->coverage.events);
    pk_table_clear(&relay->kept_ids);
    pk_table_clear(&relay->forks);
    pk_table_clear(&relay->known_pids);
    pk_held_files_clear(&relay->joined_files);
}
