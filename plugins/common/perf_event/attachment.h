/*
 * Opens a set of events at every site of a target. A site is a thread, a cgroup or the whole
 * system, on one CPU or on all.
 */
#ifndef PROFKIT_PERF_EVENT_ATTACHMENT_H
#define PROFKIT_PERF_EVENT_ATTACHMENT_H

#include "base/table.h"
#include "events/events.h"

#include <profkit/collector.h>

/* Indexes of the 64-bit words in a PERF_FORMAT_GROUP reading. */
enum {
    PK_GROUP_ENABLED = 1,
    PK_GROUP_RUNNING = 2,
    PK_GROUP_VALUES = 3
};

/* One attr to open at each site. */
typedef struct pk_request {
    struct perf_event_attr attr;
    const char *name;
    const pk_ids *cpus; /* the only CPUs to open it on; NULL or empty for all */
    uint32_t event;     /* its index in the collector's list; PK_NONE for a helper */
    uint32_t group;     /* requests that share it are scheduled together; PK_NONE for no group */
    uint32_t step;      /* it is on only while the attachment is at this step; 0 for every step */
    int program;        /* a BPF program that runs before each sample; 0 for none */
    bool always_on;     /* it is not stopped with the others */
    bool system_only;   /* opened once for each of `cpus`, whatever the target is */
} pk_request;

/* A request that is open at one site. The handles of a site are adjacent. */
typedef struct pk_handle {
    int fd;
    uint32_t request;
    uint32_t leader; /* the handle that leads its group, or itself */
    int32_t pid;     /* each -1 for "all" */
    int32_t tid;
    int32_t cpu;
} pk_handle;

typedef struct pk_attached_thread {
    int32_t key; /* its tid */
    int32_t pid;
} pk_attached_thread;

/* Set the first group of fields and add requests, then open it. */
typedef struct pk_attachment {
    const pk_target *target;
    PK_VECTOR(pk_request) requests;
    uint32_t later_requests; /* requests of a later attachment, which need descriptors too */
    bool per_cpu;            /* a site for each CPU, even if the target does not call for that */
    bool whole_processes; /* all threads and CPUs of the target's processes, however narrow it is */
    bool may_repeat;      /* the caller can drop what a thread measures twice */
    bool threads_only;    /* leave out the requests that are system_only */
    bool always_on;       /* enabled from the moment it is open */
    uint32_t step;        /* which of the rates of cpu_limit.h is in use; 0 without a limit */

    PK_VECTOR(pk_handle) handles;
    PK_TABLE(pk_attached_thread) threads; /* empty for a cgroup or the system */
    /* New threads raced with the attach: some are missed or, with may_repeat, measured twice. */
    bool raced;
    bool waits_for_exec;
} pk_attachment;

/* Whether the target is made of threads, and is not a cgroup or the system. */
static inline bool pk_target_is_threads(const pk_target *target)
{
    return !(target->flags & PK_TARGET_SYSTEM) && !target->cgroup;
}

/* Adds the target's CPUs or, if it names none or `all` is set, those that are online. */
pk_error *pk_target_cpus(const pk_target *target, bool all, pk_ids *cpus);

/* Adds a request for one encoding of the event at `index`, with the attr that is to be opened. */
void pk_request_event(pk_attachment *attachment, const pk_events *events, uint32_t index,
                      const pk_encoding *encoding, const struct perf_event_attr *attr);

/* Adds a request that is none of the collector's events. */
void pk_request_helper(pk_attachment *attachment, const char *name,
                       const struct perf_event_attr *attr);

pk_error *pk_attachment_open(pk_attachment *attachment);

/* Both have taken effect when they return. A command that is still held is enabled by its exec. */
pk_error *pk_attachment_enable(pk_attachment *attachment);
pk_error *pk_attachment_disable(pk_attachment *attachment);

/* While it is enabled: turns the requests of its step off, and those of another on. */
pk_error *pk_attachment_change_step(pk_attachment *attachment, uint32_t step);

/* Adds the processes of its threads. */
void pk_attachment_pids(const pk_attachment *attachment, pk_ids *pids);

/* The number by which the kernel's records name a handle, and all that inherit from it. */
uint64_t pk_handle_id(const pk_handle *handle);

/* What its read_format leaves out is zero, and so is all of it if the handle cannot be read. */
typedef struct pk_handle_totals {
    uint64_t count;
    uint64_t enabled;
    uint64_t running;
    uint64_t lost;
} pk_handle_totals;

pk_handle_totals pk_handle_read(const pk_attachment *attachment, const pk_handle *handle);

static inline const pk_request *pk_handle_request(const pk_attachment *attachment,
                                                  const pk_handle *handle)
{
    return &attachment->requests.rows[handle->request];
}

void pk_attachment_clear(pk_attachment *attachment);

#endif
