#include "perf_event/threads.h"

#define CLONE_CPU_TIME (PK_MILLISECOND / 2)
#define WAIT_LIMIT (50 * PK_MILLISECOND)

enum {
    NAP_MICROSECONDS = 250
};

pk_thread_status pk_thread_status_of(int32_t tid)
{
    /* It reads: tid (name) state ... The name may hold any character. */
    PK_AUTO_FREE char *text = pk_read_text("/proc/%d/task/%d/stat", tid, tid);
    const char *name = text ? strchr(text, '(') : NULL;
    const char *end = name ? strrchr(name, ')') : NULL;
    pk_thread_status status = {0};
    if (end && end[1]) {
        status.state = end[2];
        snprintf(status.comm, sizeof status.comm, "%.*s", (int)(end - name - 1), name + 1);
    }
    return status;
}

int32_t pk_process_of(int32_t tid)
{
    static const char field[] = "\nTgid:";
    PK_AUTO_FREE char *status = pk_read_text("/proc/%d/status", tid);
    const char *line = status ? strstr(status, field) : NULL;
    return line ? (int32_t)strtol(line + strlen(field), NULL, 10) : tid;
}

/* 0 if it is asleep or gone, and so in no clone(); or if the kernel keeps no such figure. */
static uint64_t cpu_time_if_busy(int32_t tid)
{
    char state = pk_thread_status_of(tid).state;
    if ((state != 'R' && state != 'D') || tid == gettid())
        return 0;
    PK_AUTO_FREE char *path = pk_format("/proc/%d/task/%d/schedstat", tid, tid);
    return (uint64_t)(pk_read_number(path, -1) + 1);
}

void pk_await_clones(const pk_ids *tids)
{
    PK_AUTO_VECTOR pk_numbers before = {0};
    PK_EACH (tid, tids)
        pk_push(&before, cpu_time_if_busy(*tid));
    uint64_t deadline = pk_now(CLOCK_MONOTONIC) + WAIT_LIMIT;
    PK_EACH (began, &before) {
        while (*began && pk_now(CLOCK_MONOTONIC) < deadline) {
            uint64_t now = cpu_time_if_busy(tids->rows[began - before.rows]);
            if (!now || now > *began + CLONE_CPU_TIME)
                break;
            usleep(NAP_MICROSECONDS);
        }
    }
}
