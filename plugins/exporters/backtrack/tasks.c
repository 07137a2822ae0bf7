#include "tasks.h"

static struct process *process_of(struct tasks *tasks, int32_t pid)
{
    return pk_table_put(&tasks->processes, &pid, NULL);
}

static void end_thread(struct tasks *tasks, struct thread *thread)
{
    struct process *process = process_of(tasks, thread->pid);
    if (thread->is_alive && --process->threads == 0)
        pk_mappings_clear(&process->mappings);
    free(thread->name);
    free(thread->last_sample);
    *thread = (struct thread){.key = thread->key};
}

static struct thread *living_thread(struct tasks *tasks, const pk_record *record)
{
    struct thread *thread = pk_table_put(&tasks->threads, &record->tid, NULL);
    if (thread->is_alive && thread->pid != record->pid)
        end_thread(tasks, thread);
    process_of(tasks, record->pid)->threads += !thread->is_alive;
    thread->pid = record->pid;
    thread->is_alive = true;
    return thread;
}

static void set_name(struct thread *thread, const char *name)
{
    char *copy = name ? pk_strdup(name) : NULL;
    free(thread->name);
    thread->name = copy;
}

static void apply_fork(struct tasks *tasks, const pk_fork_record *fork)
{
    const pk_record *record = &fork->header;
    struct thread *thread = living_thread(tasks, record);
    if (record->flags & PK_FORK_EXISTING)
        return;
    const struct thread *parent = pk_table_find(&tasks->threads, &fork->parent_tid);
    set_name(thread, parent ? parent->name : NULL);
    if (record->pid == fork->parent_pid || record->pid != record->tid)
        return;
    const struct process *original = process_of(tasks, fork->parent_pid);
    pk_mappings_copy(&process_of(tasks, record->pid)->mappings, &original->mappings);
}

static void apply_mapping(struct tasks *tasks, const pk_mapping_record *record)
{
    pk_mapping mapping = {record->start,
                          record->start + PK_MIN(record->length, UINT64_MAX - record->start),
                          record->offset, record->module, 0};
    pk_mappings_add(&process_of(tasks, record->header.pid)->mappings, mapping);
}

void tasks_apply(struct tasks *tasks, struct entry *entry)
{
    const pk_record *record = entry->record;
    struct thread *known = pk_table_find(&tasks->threads, &record->tid);
    switch (record->kind) {
    case PK_RECORD_MAPPING:
        apply_mapping(tasks, (const pk_mapping_record *)record);
        break;
    case PK_RECORD_THREAD_NAME:
        set_name(living_thread(tasks, record), ((const pk_thread_name_record *)record)->name);
        if (record->flags & PK_THREAD_EXEC)
            pk_mappings_clear(&process_of(tasks, record->pid)->mappings);
        break;
    case PK_RECORD_FORK:
        apply_fork(tasks, (const pk_fork_record *)record);
        break;
    case PK_RECORD_EXIT:
        if (known)
            end_thread(tasks, known);
        break;
    case PK_RECORD_SWITCH:
        if (known)
            known->is_asleep = known->is_alive && record->flags & PK_SWITCH_OUT;
        break;
    case PK_RECORD_RAW_SAMPLE:
        if (known && known->is_alive) {
            free(known->last_sample);
            known->last_sample = PK_TAKE(entry);
        }
        break;
    default:
        break;
    }
    free(entry);
}

static pk_record header_of(uint32_t size, uint32_t kind, uint64_t time, const struct thread *thread)
{
    return (pk_record){size, kind, time, thread->pid, thread->key, .cpu = -1};
}

static void write_thread(const struct thread *thread, uint64_t time, writer *out)
{
    pk_fork_record fork = {header_of(sizeof fork, PK_RECORD_FORK, time, thread), thread->pid,
                           thread->pid};
    fork.header.flags = PK_FORK_EXISTING;
    writer_add(out, &fork.header);
    pk_thread_name_record named = {header_of(sizeof named, PK_RECORD_THREAD_NAME, time, thread),
                                   thread->name};
    if (thread->name)
        writer_add(out, &named.header);
}

void tasks_write(const struct tasks *tasks, uint64_t time, writer *out)
{
    /* To perf, the first thread of a process begins it. */
    for (int is_main = 1; is_main >= 0; is_main--)
        PK_EACH (thread, &tasks->threads)
            if (thread->is_alive && (thread->key == thread->pid) == is_main)
                write_thread(thread, time, out);
    PK_EACH (process, &tasks->processes) {
        PK_EACH (mapping, &process->mappings) {
            pk_mapping_record record = {
                {sizeof record, PK_RECORD_MAPPING, time, process->key, process->key, .cpu = -1},
                tasks->host->module(tasks->host, mapping->module)->identity,
                mapping->start,
                mapping->end - mapping->start,
                mapping->offset,
                mapping->module,
                0};
            writer_add(out, &record.header);
        }
    }
}

void write_kept(writer *out, const pk_record *record)
{
    if (record->kind != PK_RECORD_RAW_SAMPLE) {
        writer_add(out, record);
        return;
    }
    const pk_raw_sample_record *raw = (const pk_raw_sample_record *)record;
    pk_sample sample = {*record,
                        raw->event,
                        .truncation = raw->truncation,
                        .weight = raw->weight,
                        .samples = raw->samples,
                        .code_epoch = raw->code_epoch,
                        .kernel_stack = raw->kernel_stack,
                        .user_stack = raw->user_stack,
                        .raw = raw,
                        .symbolic_stack = raw->symbolic_stack,
                        .labels = raw->labels};
    sample.header.size = sizeof sample;
    sample.header.kind = PK_RECORD_SAMPLE;
    writer_add(out, &sample.header);
}

void tasks_write_sleepers(const struct tasks *tasks, uint64_t time, writer *out)
{
    PK_EACH (thread, &tasks->threads) {
        if (!thread->is_asleep || !thread->last_sample)
            continue;
        pk_raw_sample_record sample = *(const pk_raw_sample_record *)thread->last_sample->record;
        if (!(tasks->host->event(tasks->host, sample.event)->flags & PK_EVENT_SWITCH_OUT))
            continue;
        sample.header.time = time;
        sample.weight = 0; /* the switch itself lies before the file */
        write_kept(out, &sample.header);
        pk_record left = header_of(sizeof left, PK_RECORD_SWITCH, time, thread);
        left.flags = PK_SWITCH_OUT;
        writer_add(out, &left);
    }
}

void tasks_deinit(struct tasks *tasks)
{
    PK_EACH (thread, &tasks->threads) {
        free(thread->name);
        free(thread->last_sample);
    }
    PK_EACH (process, &tasks->processes)
        pk_mappings_clear(&process->mappings);
    pk_table_clear(&tasks->threads);
    pk_table_clear(&tasks->processes);
}
