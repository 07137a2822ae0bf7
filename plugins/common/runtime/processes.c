#include "runtime/processes.h"

#include "base/sort.h"
#include "base/system.h"
#include "runtime/images.h"
#include "runtime/process.h"

#include <errno.h>
#include <signal.h>

/* A process's last samples may still be in a ring when it has ended. */
#define GRACE (500 * PK_MILLISECOND)

void pk_processes_note(struct pk_runtime_run *run, const pk_record *record)
{
    struct change change = {record->time, record->kind, record->pid, 0, {0}};
    if (record->pid <= 0)
        return;
    if (record->kind == PK_RECORD_MAPPING) {
        const pk_mapping_record *mapping = (const pk_mapping_record *)record;
        bool is_anonymous = mapping->identity.kind == PK_MODULE_ANONYMOUS;
        change.mapping =
            (pk_mapping){mapping->start, mapping->start + mapping->length,
                         is_anonymous ? mapping->start : mapping->offset,
                         run->host->module_id(run->host, &mapping->identity, record->pid), 0};
    } else if (record->kind == PK_RECORD_FORK) {
        change.parent = ((const pk_fork_record *)record)->parent_pid;
        if (record->flags & PK_FORK_EXISTING || change.parent == record->pid ||
            record->tid != record->pid)
            return;
    } else if (record->kind == PK_RECORD_THREAD_NAME
                   ? !(record->flags & PK_THREAD_EXEC)
                   : record->kind != PK_RECORD_EXIT || record->tid != record->pid) {
        return;
    }
    pk_push(&run->changes, change);
    run->are_changes_sorted = false;
}

struct process *pk_processes_find(const struct pk_runtime_run *run, int32_t pid)
{
    __auto_type row = pk_table_find(&run->processes, &pid);
    return row ? row->process : NULL;
}

static struct process *process_of(struct pk_runtime_run *run, int32_t pid)
{
    struct process **process = &pk_table_put(&run->processes, &pid, NULL)->process;
    if (!*process) {
        *process = PK_NEW(struct process);
        (*process)->pid = pid;
    }
    return *process;
}

static void begin_program(struct pk_runtime_run *run, struct process *process, uint64_t time)
{
    pk_runtime_process_destroy(PK_TAKE(process->runtime));
    pk_mappings_clear(&process->mappings);
    process->version = ++run->last_version;
    process->since = time;
    process->ended_at = 0;
}

static void add_runtime(struct pk_runtime_run *run, struct process *process, struct image *image,
                        uint64_t bias)
{
    pk_runtime_process_destroy(process->runtime);
    process->runtime = pk_runtime_process_create(run, process->pid, image, bias);
    pk_push(&run->unattached, process->pid);
}

static void apply_mapping(struct pk_runtime_run *run, struct process *process,
                          const struct change *change)
{
    const pk_mapping *mapping = &change->mapping;
    enum pk_mappings_change result = pk_mappings_add(&process->mappings, *mapping);
    if (result == PK_MAPPINGS_UNCHANGED)
        return;
    process->version = ++run->last_version;
    struct image *image = pk_runtime_image(run, mapping->module);
    /* Of two runtimes in one process, the first counts. */
    if (!image || (process->runtime && process->runtime->image != image))
        return;
    PK_EACH (segment, &image->elf->segments) {
        if (!segment->executable || segment->offset + segment->size <= mapping->offset ||
            segment->offset >= mapping->offset + (mapping->end - mapping->start))
            continue;
        uint64_t bias = mapping->start - mapping->offset + segment->offset - segment->address;
        /* V8 maps a part of its code a second time, near the code that it compiles. */
        bool is_load = mapping->offset <= segment->offset;
        if (!process->runtime || (is_load && process->runtime->bias != bias))
            add_runtime(run, process, image, bias);
        else if (process->runtime->bias != bias)
            process->runtime->copy = (struct code_copy){mapping->start, mapping->end, bias};
        return;
    }
}

static void apply_fork(struct pk_runtime_run *run, struct process *child,
                       const struct change *change)
{
    begin_program(run, child, change->time);
    const struct process *parent = pk_processes_find(run, change->parent);
    if (!parent)
        return;
    pk_mappings_copy(&child->mappings, &parent->mappings);
    PK_EACH (mapping, &child->mappings) {
        const pk_module_identity *identity =
            &run->host->module(run->host, mapping->module)->identity;
        if (identity->kind == PK_MODULE_ANONYMOUS)
            mapping->module = run->host->module_id(run->host, identity, child->pid);
    }
    if (!parent->runtime)
        return;
    add_runtime(run, child, parent->runtime->image, parent->runtime->bias);
    child->runtime->copy = parent->runtime->copy;
    child->runtime->shared.parent_pid = parent->pid;
}

static void apply(struct pk_runtime_run *run, const struct change *change)
{
    struct process *process = process_of(run, change->pid);
    if (change->kind == PK_RECORD_MAPPING) {
        apply_mapping(run, process, change);
    } else if (change->kind == PK_RECORD_FORK) {
        apply_fork(run, process, change);
    } else if (change->kind == PK_RECORD_THREAD_NAME) {
        begin_program(run, process, change->time);
    } else {
        process->ended_at = pk_now(CLOCK_MONOTONIC);
        pk_push(&run->ended, process->pid);
    }
}

void pk_processes_advance(struct pk_runtime_run *run, uint64_t time)
{
    /* Each CPU has a ring of its own. */
    if (!run->are_changes_sorted)
        pk_sort_by_number(&run->changes, time, NULL);
    run->are_changes_sorted = true;
    uint32_t done = 0;
    while (done < run->changes.count && run->changes.rows[done].time <= time)
        apply(run, &run->changes.rows[done++]);
    if (done)
        memmove(run->changes.rows, run->changes.rows + done,
                (run->changes.count -= done) * sizeof *run->changes.rows);
}

static void destroy_process(struct process *process)
{
    if (process) {
        pk_runtime_process_destroy(process->runtime);
        pk_mappings_clear(&process->mappings);
    }
    free(process);
}

/* False if it is to be looked at again. Other threads may outlive the main one. */
static bool forget_if_gone(struct pk_runtime_run *run, int32_t pid, uint64_t now)
{
    struct process **process = &pk_table_find(&run->processes, &pid)->process;
    if (!*process || !(*process)->ended_at)
        return true;
    if (now - (*process)->ended_at < GRACE)
        return false;
    (*process)->ended_at = now;
    if (kill(pid, 0) == 0 || errno != ESRCH)
        return false;
    destroy_process(PK_TAKE(*process));
    return true;
}

static bool needs_no_attempt(struct pk_runtime_run *run, int32_t pid)
{
    struct process *process = pk_processes_find(run, pid);
    return !process || !process->runtime || pk_runtime_attach(process->runtime) ||
           process->runtime->has_failed;
}

void pk_processes_tend(struct pk_runtime_run *run)
{
    uint32_t left = 0;
    PK_EACH (pid, &run->unattached)
        if (!needs_no_attempt(run, *pid))
            run->unattached.rows[left++] = *pid;
    run->unattached.count = left;

    left = 0;
    uint64_t now = pk_now(CLOCK_MONOTONIC);
    PK_EACH (pid, &run->ended)
        if (!forget_if_gone(run, *pid, now))
            run->ended.rows[left++] = *pid;
    run->ended.count = left;
}

void pk_processes_clear(struct pk_runtime_run *run)
{
    PK_EACH (row, &run->processes)
        destroy_process(row->process);
    pk_table_clear(&run->processes);
    pk_vector_clear(&run->changes);
    pk_vector_clear(&run->unattached);
    pk_vector_clear(&run->ended);
}
