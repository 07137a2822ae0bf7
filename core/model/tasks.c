#include "model/tasks.h"

#include "model/modules.h"

static void renew_versions(struct tasks *tasks, struct space *space)
{
    space->base_version = ++tasks->last_version;
    space->version = ++tasks->last_version;
    space->shares_base_version = false;
}

static void empty_space(struct tasks *tasks, struct space *space)
{
    pk_mappings_clear(&space->mappings);
    space->anonymous_module = PK_NONE;
    renew_versions(tasks, space);
}

void tasks_clear(struct tasks *tasks)
{
    PK_EACH (process, &tasks->processes)
        pk_mappings_clear(&process->space.mappings);
    PK_EACH (task, &tasks->threads)
        recent_stack_clear(&task->recent, &tasks->profile->tree);
    pk_table_clear(&tasks->processes);
    pk_table_clear(&tasks->threads);
    empty_space(tasks, &tasks->kernel);
}

struct process *tasks_process(struct tasks *tasks, int32_t pid)
{
    bool added;
    struct process *process = pk_table_put(&tasks->processes, &pid, &added);
    if (added)
        empty_space(tasks, &process->space);
    return process;
}

struct task *tasks_thread(struct tasks *tasks, int32_t pid, int32_t tid)
{
    bool added;
    struct task *task = pk_table_put(&tasks->threads, &tid, &added);
    if (added || (pid >= 0 && pid != task->pid)) /* a needless store would stall the next read */
        task->pid = pid;
    return task;
}

static const char *stand_in_name(struct profile *profile, int32_t tid)
{
    char name[16];
    snprintf(name, sizeof name, ":%d", tid);
    return profile_text(profile, tid == 0 ? "swapper" : tid < 0 ? "[unknown]" : name);
}

uint32_t tasks_describe(struct tasks *tasks, struct task *task, int32_t cpu, pk_array labels)
{
    const struct selection *selection = tasks->selection;
    const char *process_name = tasks_process(tasks, task->pid)->name;
    if (!task->comm)
        task->comm = process_name ? process_name : stand_in_name(tasks->profile, task->key);
    bool is_diff = selection->sources.flags & PK_SELECTION_DIFF;
    pk_thread now = {
        .comm = task->comm,
        .process = process_name ? process_name : task->comm,
        .pid = PK_MAX(task->pid, -1),
        .tid = PK_MAX(task->key, -1),
        .cpu = selection->detail.cpus ? cpu : -1,
        .run = is_diff ? tasks->profile->sources.count - 1 : 0,
        .runs = is_diff ? profile_source(tasks->profile)->runs : 0,
        .labels = labels,
    };
    const pk_thread *before = &task->described;
    if (now.comm == before->comm && now.process == before->process && now.pid == before->pid &&
        now.cpu == before->cpu && now.labels.rows == before->labels.rows)
        return task->thread;

    task->described = now;
    if (profile_source(tasks->profile)->defines_frames && now.tid < 0 &&
        now.comm == stand_in_name(tasks->profile, -1))
        now.flags = PK_THREAD_ABSENT;
    if (!selection_takes_thread(selection, &now))
        return task->thread = PK_NONE;
    if (!selection->detail.ids)
        now.pid = now.tid = -1;
    return task->thread = pk_table_intern(&tasks->profile->threads, &now, NULL);
}

uint32_t tasks_map(struct tasks *tasks, const pk_mapping_record *record)
{
    int32_t pid = record->header.pid;
    struct space *space = pid < 0 ? &tasks->kernel : &tasks_process(tasks, pid)->space;
    pk_mapping mapping = {
        .start = record->start,
        .offset = record->offset,
        .module = modules_intern(tasks->profile, &record->identity, pid),
    };
    if (__builtin_add_overflow(record->start, record->length, &mapping.end))
        mapping.end = UINT64_MAX;
    if (record->identity.kind == PK_MODULE_ANONYMOUS) {
        mapping.offset = mapping.start;
        space->anonymous_module = mapping.module;
    }
    enum pk_mappings_change change = pk_mappings_add(&space->mappings, mapping);
    if (change == PK_MAPPINGS_GAP_FILLED && !space->shares_base_version)
        space->version = ++tasks->last_version;
    else if (change != PK_MAPPINGS_UNCHANGED)
        renew_versions(tasks, space);
    return mapping.module;
}

void tasks_name(struct tasks *tasks, const pk_thread_name_record *record)
{
    const pk_record *header = &record->header;
    const char *name = profile_text(tasks->profile, record->name);
    struct task *task = tasks_thread(tasks, header->pid, header->tid);
    task->comm = name;
    struct process *process = tasks_process(tasks, header->pid);
    if (header->pid == header->tid)
        process->name = name;
    if (header->flags & PK_THREAD_EXEC) {
        empty_space(tasks, &process->space);
        process->in_exec = true;
    }
}

static void copy_space(struct tasks *tasks, struct process *child, struct space *parent)
{
    empty_space(tasks, &child->space);
    pk_mappings_copy(&child->space.mappings, &parent->mappings);
    if (parent->anonymous_module == PK_NONE) {
        child->space.version = parent->version;
        child->space.base_version = parent->base_version;
        child->space.shares_base_version = parent->shares_base_version = true;
        return;
    }
    /* From here on the child's JIT code goes its own way, and has a map of its own. */
    pk_module_identity anonymous = {.kind = PK_MODULE_ANONYMOUS};
    child->space.anonymous_module = modules_intern(tasks->profile, &anonymous, child->key);
    PK_EACH (mapping, &child->space.mappings)
        if (mapping->module == parent->anonymous_module)
            mapping->module = child->space.anonymous_module;
}

void tasks_fork(struct tasks *tasks, const pk_fork_record *record)
{
    const pk_record *header = &record->header;
    if (header->flags & PK_FORK_EXISTING) {
        tasks_thread(tasks, header->pid, header->tid);
        return;
    }
    const struct task *parent_task = pk_table_find(&tasks->threads, &record->parent_tid);
    const char *comm = parent_task ? parent_task->comm : NULL;
    struct task *task = tasks_thread(tasks, header->pid, header->tid);
    task->pid = header->pid;
    task->comm = comm;
    if (header->pid == record->parent_pid || header->pid != header->tid)
        return;

    tasks_process(tasks, header->pid); /* once both are there, neither moves */
    struct process *parent = tasks_process(tasks, record->parent_pid);
    struct process *child = tasks_process(tasks, header->pid);
    child->name = comm;
    child->in_exec = false;
    copy_space(tasks, child, &parent->space);
}

/* Its name and mappings stay, because samples still come from the kernel's exit path. */
void tasks_exit(struct tasks *tasks, const pk_record *record)
{
    struct task *task = tasks_thread(tasks, record->pid, record->tid);
    recent_stack_clear(&task->recent, &tasks->profile->tree);
}
