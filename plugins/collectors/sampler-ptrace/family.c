#include "watch.h"

#include <fcntl.h>

/* In case /proc/loadavg is a container's imitation. */
#define SEARCH_INTERVAL (50 * PK_MILLISECOND)

enum {
    SEARCHES_FOR_AN_ID = 2 /* it is handed out a little before its thread is listed */
};

struct thread *family_find(const struct watch *watch, int32_t tid)
{
    __auto_type id = pk_table_find(&watch->ids, &tid);
    return id ? id->thread : NULL;
}

static struct thread *add_thread(struct watch *watch, struct process *process, int32_t tid)
{
    struct thread *thread = PK_NEW(struct thread);
    *thread = (struct thread){.task = {process->pid, tid, .keeps_files = true},
                              .process = process,
                              .cpu = -1,
                              .ran_at = watch->round};
    process->had_threads |= ++process->threads > 1;
    process->live_threads++;
    pk_table_put(&watch->ids, &tid, NULL)->thread = thread;
    return *pk_push(&watch->threads, thread);
}

static void destroy_thread(struct thread *thread)
{
    if (--thread->process->threads == 0) {
        pk_space_clear(&thread->process->space);
        free(thread->process);
    }
    pk_task_close(&thread->task);
    pk_vector_clear(&thread->ledger.run);
    pk_vector_clear(&thread->ledger.wait);
    free(thread);
}

static void list_children(const pk_task *task, pk_ids *children)
{
    PK_AUTO_FREE char *text = pk_read_text("/proc/%d/task/%d/children", task->pid, task->tid);
    int32_t child;
    for (char *rest = text; rest && (child = (int32_t)strtol(rest, &rest, 10));)
        pk_push(children, child);
}

/* ---- Names, programs and code ---- */

static void tell_name(struct watch *watch, struct thread *thread, const char *name, uint32_t flags)
{
    snprintf(thread->name, sizeof thread->name, "%s", name);
    pk_message message = {.size = sizeof thread->name, .kind = MESSAGE_NAMED, .flags = flags};
    tell(watch, thread, message, thread->name);
}

void family_tell_code(struct watch *watch, struct thread *thread)
{
    struct process *process = thread->process;
    pk_scratch *code = &process->space.new_code;
    if (process->may_have_code && pk_now(CLOCK_MONOTONIC) >= process->space.next_read) {
        process->may_have_code = false;
        pk_space_read(&process->space, &thread->task);
    }
    if (!code->count)
        return;
    tell(watch, thread, (pk_message){.size = code->count + 1, .kind = MESSAGE_MAPPED}, code->rows);
    code->count = 0;
    process->code_told_at = watch_now(watch);
    /* Its files may be gone soon. */
    pk_helper_wake_host(watch->helper);
}

/* The stacks that it had mean nothing in the new program. */
static void leave_program(struct watch *watch, struct thread *thread)
{
    struct ledger *ledger = &thread->ledger;
    /* Another thread may have taken over the id, and brought its own counts. */
    bool may_be_another = thread->task.tid == thread->task.pid &&
                          (thread->process->had_threads || thread->times.ran < ledger->ran);
    thread->times.ran = ledger->ran;
    if (watch->is_sampling && (ledger->run.count || ledger->wait.count))
        ledger_close(watch, thread, false);
    ledger->run.count = ledger->wait.count = 0;
    ledger->is_waiting = false;
    thread->refusals = 0;
    pk_read_times(&thread->task, &thread->times);
    if (may_be_another)
        ledger_open(thread, watch_now(watch));
}

/* The first sign of it may be a thread that the new program has started. */
static void follow_exec(struct watch *watch, struct thread *thread, const pk_task_stat *stat)
{
    struct process *process = thread->process;
    PK_EACH (member, &watch->threads)
        if ((*member)->process == process && !(*member)->has_ended)
            leave_program(watch, *member);
    process->had_threads = thread->task.tid != process->pid;
    process->is_held = false;
    tell_name(watch, thread, stat->name, PK_THREAD_EXEC);
    pk_space_begin(&process->space, &thread->task, stat->layout);
}

bool family_identify(struct watch *watch, struct thread *thread)
{
    struct process *process = thread->process;
    pk_task_stat stat;
    if (!pk_read_stat(&thread->task, &stat))
        return false;
    thread->cpu = stat.cpu;
    thread->ticks = stat.ticks;
    /* New code does not run before a page of it has been faulted in. */
    process->may_have_code |= stat.page_faults != thread->page_faults;
    thread->page_faults = stat.page_faults;
    bool is_loaded = stat.layout.stack_top && stat.layout.code_end;
    if (is_loaded && memcmp(&stat.layout, &process->space.layout, sizeof stat.layout) != 0)
        follow_exec(watch, thread, &stat);
    else if (strcmp(stat.name, thread->name) != 0 && !process->is_held)
        tell_name(watch, thread, stat.name, 0);
    return !process->is_held;
}

/* ---- Births and ends ---- */

static void add_newborn(struct watch *watch, struct process *process, int32_t tid,
                        const pk_task *parent)
{
    /* If all that we knew of have ended, the host has forgotten the process. */
    if (process->threads && !process->live_threads) {
        process->space.regions.count = 0;
        watch->totals.of_ended_roots -= process->is_root ? process->cpu_time : 0;
    }
    struct thread *thread = add_thread(watch, process, tid);
    pk_task_times times = {0};
    pk_read_times(&thread->task, &times);
    uint64_t birth = PK_MAX(watch_now(watch) - times.ran - times.queued, watch->watermark);
    ledger_open(thread, birth);
    thread->is_new = thread->is_known = thread->is_due = true;
    tell(watch, thread, (pk_message){.size = sizeof *parent, .kind = MESSAGE_BORN, .time = birth},
         parent);
    if (!watch->is_sampling)
        family_identify(watch, thread);
}

static bool is_new(const struct watch *watch, int32_t pid, int32_t tid)
{
    __auto_type id = pk_table_find(&watch->ids, &tid);
    pk_task_status status;
    return !(id && (id->thread || id->is_foreign)) &&
           pk_read_status(&(pk_task){.pid = pid, .tid = tid}, &status) && !pk_has_ended(&status);
}

static void find_offspring(struct watch *watch, const struct thread *parent)
{
    struct process *process = parent->process;
    PK_AUTO_VECTOR pk_ids ids = {0};
    if (process->listed_at != watch->round)
        pk_list_ids(&ids, "/proc/%d/task", process->pid);
    process->listed_at = watch->round;
    PK_EACH (tid, &ids)
        if (is_new(watch, process->pid, *tid))
            add_newborn(watch, process, *tid, &parent->task);

    ids.count = 0;
    list_children(&parent->task, &ids);
    PK_EACH (pid, &ids) {
        if (!is_new(watch, *pid, *pid))
            continue;
        struct process *child = PK_NEW(struct process);
        child->pid = *pid;
        pk_space_copy(&child->space, &process->space);
        /* The host gives it only what it knew of the parent at the time of its birth. */
        if (process->space.new_code.count || process->code_told_at >= watch->watermark)
            child->space.regions.count = 0;
        add_newborn(watch, child, *pid, &parent->task);
    }
}

static bool is_search_due(struct watch *watch)
{
    char text[128] = "";
    const char *last =
        pread(watch->load_file, text, sizeof text - 1, 0) > 0 ? strrchr(text, ' ') : NULL;
    int32_t newest_id = last ? (int32_t)strtol(last, NULL, 10) : 0;
    uint64_t now = pk_now(CLOCK_MONOTONIC);
    if (newest_id != watch->newest_id)
        watch->searches_left = SEARCHES_FOR_AN_ID;
    watch->newest_id = newest_id;
    if (!watch->searches_left && now < watch->next_search)
        return false;
    watch->searches_left -= watch->searches_left > 0;
    watch->next_search = now + SEARCH_INTERVAL;
    return true;
}

void family_update(struct watch *watch)
{
    if (watch->settings->inherits && is_search_due(watch)) {
        /* Only a thread that has run can have started another, and it may have ended since. */
        for (uint32_t i = 0; i < watch->threads.count; i++)
            if (watch->threads.rows[i]->ran_at >= watch->searched_at)
                find_offspring(watch, watch->threads.rows[i]);
        watch->searched_at = watch->round;
    }
    uint32_t kept = 0;
    PK_EACH (thread, &watch->threads) {
        if ((*thread)->has_ended)
            destroy_thread(*thread);
        else
            watch->threads.rows[kept++] = *thread;
    }
    watch->threads.count = kept;
}

void family_end_thread(struct watch *watch, struct thread *thread)
{
    if (watch->is_sampling && !thread->process->is_held && thread->is_known)
        ledger_close(watch, thread, true);
    if (thread->is_known)
        tell(watch, thread, (pk_message){.kind = MESSAGE_ENDED}, NULL);
    thread->has_ended = true;
    if (--thread->process->live_threads == 0 && thread->process->is_root)
        watch->totals.of_ended_roots += thread->process->cpu_time;
    thread->ran_at = watch->round;
    pk_table_find(&watch->ids, &thread->task.tid)->thread = NULL;
    /* It may have left one that we have yet to find, or taken another id in an exec. */
    watch->searches_left += !watch->searches_left;
}

static struct process *existing_process(struct watch *watch, pk_task *task)
{
    for (uint32_t i = watch->threads.count; i-- > 0;)
        if (watch->threads.rows[i]->task.pid == task->pid)
            return watch->threads.rows[i]->process;
    struct process *process = PK_NEW(struct process);
    process->pid = task->pid;
    process->is_root = true;
    process->is_held = watch->helper->target->flags & PK_TARGET_LAUNCHED;
    pk_task_stat stat = {0};
    pk_read_stat(task, &stat);
    pk_space_begin(&process->space, task, stat.layout);
    /* The host describes what is there by now. */
    process->space.new_code.count = 0;
    return process;
}

void family_begin(struct watch *watch)
{
    watch->load_file = open("/proc/loadavg", O_RDONLY | O_CLOEXEC);
    PK_AUTO_VECTOR pk_tasks tasks = {0};
    PK_AUTO_VECTOR pk_ids children = {0};
    pk_list_tasks(watch->helper->target, &tasks);
    PK_EACH (task, &tasks) {
        if (!is_new(watch, task->pid, task->tid))
            continue;
        struct process *process = existing_process(watch, task);
        add_thread(watch, process, task->tid);
        uint32_t before = children.count;
        if (watch->settings->inherits)
            list_children(task, &children);
        process->has_foreign_children |= children.count > before;
        watch->totals.root = tasks.rows[0];
    }
    PK_EACH (child, &children) {
        __auto_type id = pk_table_put(&watch->ids, child, NULL);
        id->is_foreign = !id->thread;
    }
}

void family_clear(struct watch *watch)
{
    PK_EACH (thread, &watch->threads)
        destroy_thread(*thread);
    pk_vector_clear(&watch->threads);
    pk_table_clear(&watch->ids);
    if (watch->load_file >= 0)
        close(watch->load_file);
}
