#include "base/proc.h"

#include "base/text.h"

/* Counted from the state, the first field after the name. */
enum {
    FIELD_PARENT = 1,
    FIELD_THREADS = 17
};

struct status {
    char state; /* 'X' if there is no such process */
    int32_t parent;
    long threads;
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
