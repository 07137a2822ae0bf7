#include "base/proc.h"

#include "base/text.h"

/* Counted from the state, the first field after the name. */
enum {
    FIELD_PARENT = 1,
    FIELD_FLAGS = 6,
    FIELD_THREADS = 17
};

#define FORKED_WITHOUT_EXEC 0x40 /* the kernel's PF_FORKNOEXEC */
#define SWEEP_INTERVAL (100 * PK_MILLISECOND)
#define YOUTH (250 * PK_MILLISECOND)

struct status {
    char state; /* 'X' if there is no such process */
    int32_t parent;
    long threads;
    unsigned long flags;
};

static struct status read_status(int32_t id)
{
    struct status status = {.state = 'X'};
    PK_AUTO_FREE char *text = pk_read_text("/proc/%d/stat", id);
    /* A name may hold spaces and brackets. */
    char *rest = text ? strrchr(text, ')') : NULL;
    if (!rest || !rest[1])
        return status;
    rest += 2;
    status.state = *rest;
    const char *field;
    for (int i = 0; (field = strsep(&rest, " ")); i++) {
        if (i == FIELD_PARENT)
            status.parent = (int32_t)strtol(field, NULL, 10);
        if (i == FIELD_FLAGS)
            status.flags = strtoul(field, NULL, 10);
        if (i == FIELD_THREADS)
            status.threads = strtol(field, NULL, 10);
    }
    return status;
}

bool pk_proc_is_alive(int32_t id, bool whole)
{
    struct status status = read_status(id);
    return status.state != 'X' && (status.state != 'Z' || (whole && status.threads > 1));
}

static bool is_named(int32_t pid, const char *name)
{
    PK_AUTO_FREE char *comm = pk_read_text("/proc/%d/comm", pid);
    if (pk_same_text(comm, name))
        return true;
    /* The kernel keeps only 15 bytes of a name. As a text, this file is the first argument. */
    PK_AUTO_FREE char *program = pk_read_text("/proc/%d/cmdline", pid);
    return program && (strcmp(program, name) == 0 || strcmp(pk_base_name(program), name) == 0);
}

void pk_proc_find_named(const char *name, pk_ids *pids)
{
    PK_AUTO_VECTOR pk_ids all = {0};
    pk_list_ids(&all, "/proc");
    PK_EACH (pid, &all)
        if (*pid != getpid() && is_named(*pid, name) && pk_proc_is_alive(*pid, true))
            pk_push(pids, *pid);
}

/* Not one of the earlier processes, nor what they have forked, at any remove, without an exec. */
static bool is_new(const pk_proc_lookout *lookout, int32_t pid)
{
    for (int32_t origin = pid; !pk_ids_contain(&lookout->earlier, origin);) {
        struct status status = read_status(origin);
        /* Since its name was read, it may have ended or become another program. */
        if (!(status.flags & FORKED_WITHOUT_EXEC))
            return is_named(pid, lookout->name);
        origin = status.parent;
    }
    return false;
}

/* A process gets its name at an exec, mostly soon after it appears. A sweep finds the others. */
void pk_proc_find_new(pk_proc_lookout *lookout, pk_ids *pids)
{
    uint64_t now = pk_now(CLOCK_MONOTONIC);
    bool is_first = !lookout->swept_at, sweeps = now - lookout->swept_at >= SWEEP_INTERVAL;
    PK_AUTO_VECTOR pk_ids all = {0};
    pk_ids named = {0};
    pk_list_ids(&all, "/proc");
    PK_EACH (pid, &all) {
        bool added;
        uint64_t *seen_at = &pk_table_put(&lookout->first_seen, pid, &added)->time;
        *seen_at = added && !is_first ? now : *seen_at;
        if ((is_first || sweeps || now - *seen_at < YOUTH) && *pid != getpid() &&
            is_named(*pid, lookout->name) && pk_proc_is_alive(*pid, true))
            pk_push(&named, *pid);
    }
    PK_EACH (pid, &named)
        if (!is_first && is_new(lookout, *pid))
            pk_push(pids, *pid);
    if (is_first || sweeps) {
        pk_ids gone = lookout->earlier;
        lookout->earlier = named;
        lookout->swept_at = now;
        named = gone;
    }
    pk_vector_clear(&named);
}

void pk_proc_lookout_clear(pk_proc_lookout *lookout)
{
    pk_vector_clear(&lookout->earlier);
    pk_table_clear(&lookout->first_seen);
}

void pk_proc_command_line(int32_t pid, pk_texts *arguments, pk_arena *arena)
{
    PK_AUTO_FREE char *path = pk_format("/proc/%d/cmdline", pid);
    PK_AUTO_FCLOSE FILE *file = fopen(path, "re");
    PK_AUTO_FREE char *argument = NULL;
    for (size_t room = 0; file && getdelim(&argument, &room, '\0', file) > 0;)
        pk_push(arguments, pk_arena_text(arena, argument, strlen(argument)));
    /* A process that has rewritten its title leaves zeros where its arguments were. */
    while (arguments->count && !*arguments->rows[arguments->count - 1])
        arguments->count--;
}

uint64_t pk_proc_cpu_time(int32_t pid)
{
    clockid_t clock;
    struct timespec time;
    if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &time) != 0)
        return 0;
    return (uint64_t)time.tv_sec * PK_SECOND + (uint64_t)time.tv_nsec;
}

pk_error *pk_proc_find_cgroup(const char *name, char **path)
{
    /* A version 1 hierarchy for perf events takes them away from the version 2 one. */
    static const char *const roots[] = {
        "",
        "/sys/fs/cgroup/perf_event",
        "/sys/fs/cgroup/unified",
        "/sys/fs/cgroup",
    };
    for (size_t i = 0; i < PK_COUNT_OF(roots); i++) {
        PK_AUTO_FREE char *folder = pk_format("%s%s%s", roots[i], i ? "/" : "", name);
        PK_AUTO_FREE char *members = pk_format("%s/cgroup.procs", folder);
        if (access(members, F_OK) == 0) {
            *path = PK_TAKE(folder);
            return NULL;
        }
    }
    return pk_fail("there is no cgroup '%s'; /proc/PID/cgroup gives that of a process", name);
}

void pk_proc_add_descendants(pk_ids *family)
{
    PK_AUTO_VECTOR pk_ids all = {0};
    PK_AUTO_VECTOR pk_ids parents = {0};
    pk_list_ids(&all, "/proc");
    PK_EACH (pid, &all)
        pk_push(&parents, read_status(*pid).parent);
    for (uint32_t member = 0; member < family->count; member++)
        for (uint32_t i = 0; i < parents.count; i++)
            if (parents.rows[i] == family->rows[member] && !pk_ids_contain(family, all.rows[i]))
                pk_push(family, all.rows[i]);
}

char *pk_proc_cpu_model(void)
{
    PK_AUTO_FCLOSE FILE *file = fopen("/proc/cpuinfo", "re");
    char line[256];
    while (file && fgets(line, sizeof line, file)) {
        const char *colon = strstr(line, ": ");
        line[strcspn(line, "\n")] = '\0';
        if (colon && pk_starts_with(line, "model name"))
            return pk_strdup(colon + 2);
    }
    return NULL;
}

pk_cpu_times pk_proc_cpu_times(void)
{
    /* Later fields are parts of earlier ones. */
    enum {
        IDLE = 3,
        IO_WAIT = 4,
        FIELDS = 8
    };
    pk_cpu_times times = {0};
    PK_AUTO_FCLOSE FILE *file = fopen("/proc/stat", "re");
    char line[256];
    if (!file || !fgets(line, sizeof line, file) || !pk_starts_with(line, "cpu "))
        return times;
    char *next = line + strlen("cpu ");
    for (int field = 0; field < FIELDS; field++) {
        uint64_t ticks = strtoull(next, &next, 10);
        times.all += ticks;
        times.idle += field == IDLE || field == IO_WAIT ? ticks : 0;
    }
    return times;
}
