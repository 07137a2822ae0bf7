#include "ptrace/procfs.h"

#include <errno.h>
#include <fcntl.h>

enum file {
    SCHEDSTAT,
    STATUS,
    STAT,
    SYSCALL
};

/* As proc(5) numbers them. */
enum stat_field {
    STAT_STATE = 3,
    STAT_MINOR_FAULTS = 10,
    STAT_MAJOR_FAULTS = 12,
    STAT_USER = 14,
    STAT_SYSTEM = 15,
    STAT_CHILDREN_USER = 16,
    STAT_CHILDREN_SYSTEM = 17,
    STAT_CODE_START = 26,
    STAT_CODE_END = 27,
    STAT_STACK_TOP = 28,
    STAT_CPU = 39
};

enum {
    LINE_SIZE = 1024,
    STATUS_SIZE = 32 << 10 /* it lists the user's groups */
};

static bool read_file(pk_task *task, enum file file, char *text, size_t size)
{
    static const char *const names[] = {"schedstat", "status", "stat", "syscall"};
    PK_AUTO_CLOSE int opened = -1;
    if (!task->files[file]) {
        char path[64];
        snprintf(path, sizeof path, "/proc/%d/task/%d/%s", task->pid, task->tid, names[file]);
        if ((opened = open(path, O_RDONLY | O_CLOEXEC)) < 0)
            return false;
        if (task->keeps_files && opened < sysconf(_SC_OPEN_MAX) / 2)
            task->files[file] = pk_take_fd(&opened) + 1;
    }
    ssize_t got = pread(opened >= 0 ? opened : task->files[file] - 1, text, size - 1, 0);
    text[PK_MAX(got, 0)] = '\0';
    return got > 0;
}

void pk_task_close(pk_task *task)
{
    for (size_t i = 0; i < PK_COUNT_OF(task->files); i++)
        if (task->files[i])
            close(task->files[i] - 1);
    memset(task->files, 0, sizeof task->files);
}

bool pk_read_times(pk_task *task, pk_task_times *times)
{
    char text[LINE_SIZE], *rest = text;
    if (!read_file(task, SCHEDSTAT, text, sizeof text))
        return false;
    times->ran = strtoull(rest, &rest, 10);
    times->queued = strtoull(rest, &rest, 10);
    times->arrivals = strtoull(rest, &rest, 10);
    return true;
}

/* Moves past a key and the number after it. Keys must be asked for in the file's order. */
static uint64_t next_number(char **rest, const char *key, int base)
{
    char *line = strstr(*rest, key);
    return line ? strtoull(line + strlen(key), rest, base) : 0;
}

bool pk_read_status(pk_task *task, pk_task_status *status)
{
    static const char state[] = "\nState:\t";
    char text[STATUS_SIZE], *rest;
    if (!read_file(task, STATUS, text, sizeof text) || !(rest = strstr(text, state)))
        return false;
    status->state = rest[strlen(state)];
    status->tracer = (int32_t)next_number(&rest, "\nTracerPid:", 10);
    next_number(&rest, "\nUid:", 10);
    status->effective_uid = (uint32_t)strtoul(rest, &rest, 10);
    next_number(&rest, "\nGid:", 10);
    status->effective_gid = (uint32_t)strtoul(rest, &rest, 10);
    status->due_signals = next_number(&rest, "\nSigPnd:", 16);
    status->due_signals |= next_number(&rest, "\nShdPnd:", 16);
    status->due_signals &= ~next_number(&rest, "\nSigBlk:", 16);
    status->handled_signals = next_number(&rest, "\nSigCgt:", 16);
    status->capabilities = next_number(&rest, "\nCapPrm:", 16);
    status->sleeps = next_number(&rest, "\nvoluntary_ctxt_switches:", 10);
    status->preemptions = next_number(&rest, "\nnonvoluntary_ctxt_switches:", 10);
    return true;
}

bool pk_read_stat(pk_task *task, pk_task_stat *stat)
{
    char text[2 * LINE_SIZE], *name, *rest;
    if (!read_file(task, STAT, text, sizeof text) || !(name = strchr(text, '(')) ||
        !(rest = strrchr(name, ')')) || strlen(rest) < strlen(") R"))
        return false;
    snprintf(stat->name, sizeof stat->name, "%.*s", (int)(rest - name - 1), name + 1);
    rest += strlen(") R");
    uint64_t fields[STAT_CPU + 1];
    for (int field = STAT_STATE + 1; field <= STAT_CPU; field++)
        fields[field] = strtoull(rest, &rest, 10);
    stat->cpu = (int32_t)fields[STAT_CPU];
    stat->page_faults = fields[STAT_MINOR_FAULTS] + fields[STAT_MAJOR_FAULTS];
    stat->ticks = (pk_ticks){fields[STAT_USER], fields[STAT_SYSTEM]};
    stat->children_time = (fields[STAT_CHILDREN_USER] + fields[STAT_CHILDREN_SYSTEM]) *
                          (PK_SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
    stat->layout =
        (pk_program_layout){fields[STAT_CODE_START], fields[STAT_CODE_END], fields[STAT_STACK_TOP]};
    return true;
}

int pk_read_place(pk_task *task, pk_task_place *place)
{
    char text[LINE_SIZE], *rest;
    if (!read_file(task, SYSCALL, text, sizeof text))
        return errno ?: ESRCH;
    *place = (pk_task_place){.call.number = strtoll(text, &rest, 10)};
    if (rest == text)
        return EAGAIN;
    for (size_t i = 0; place->call.number >= 0 && i < PK_COUNT_OF(place->call.arguments); i++)
        place->call.arguments[i] = strtoull(rest, &rest, 16);
    place->sp = strtoull(rest, &rest, 16);
    place->pc = strtoull(rest, &rest, 16);
    return place->sp ? 0 : ESRCH;
}

/* On arm64 the kernel has already stepped back to the call's instruction, to restart it. */
bool pk_is_at(const pk_registers *registers, const pk_task_place *place)
{
    uint64_t values[PK_PERF_REGISTERS];
    pk_perf_registers(registers, values);
    return values[PK_PERF_SP] == place->sp && place->pc - values[PK_PERF_PC] <= PK_CALL_SIZE;
}

void pk_list_tasks(const pk_target *target, pk_tasks *tasks)
{
    PK_EACH_ROW (int32_t, tid, target->tids)
        pk_push(tasks, (pk_task){.pid = pk_process_of(*tid), .tid = *tid});
    PK_EACH_ROW (int32_t, id, target->pids) {
        int32_t pid = pk_process_of(*id);
        PK_AUTO_VECTOR pk_ids tids = {0};
        pk_list_ids(&tids, "/proc/%d/task", pid);
        PK_EACH (tid, &tids)
            pk_push(tasks, (pk_task){.pid = pid, .tid = *tid});
    }
}
