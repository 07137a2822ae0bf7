/*
 * What the kernel lets this process measure, and why it refuses the rest. Every answer comes from
 * trying the call: settings and capabilities are only read to explain a refusal.
 */
#ifndef PROFKIT_PERF_EVENT_ACCESS_H
#define PROFKIT_PERF_EVENT_ACCESS_H

#include "events/events.h"

/*
 * Whether the event opens for this process, at least in user mode. If `sampled`, whether it can
 * be sampled.
 */
bool pk_event_opens(const pk_event_spec *event, bool sampled);

/* Where the kernel refuses the event that samples a role best, takes the one that counts it. */
pk_error *pk_replace_unavailable_samples(pk_events *events);

/* Whether the CPU records branches with BRS, as Zen 3 does, which takes one particular event. */
bool pk_has_brs(void);
bool pk_is_brs_event(const struct perf_event_attr *attr);

/* The system call. The descriptor is closed on exec. */
int pk_perf_event_open(const struct perf_event_attr *attr, int32_t pid, int32_t cpu, int leader,
                       unsigned long flags);

/* An event that measures nothing, and that every user may open. */
struct perf_event_attr pk_dummy_attr(int32_t clock);

/* The read_format with which an event tells how many records it lost; 0 before Linux 6.0. */
uint64_t pk_loss_format(void);

/* Leaves out the kernel, in the way that an ordinary user has to. */
void pk_exclude_kernel(struct perf_event_attr *attr);

typedef struct pk_trial {
    const pk_event_spec *event;
    const pk_encoding *encoding;
    uint32_t least_precise;
    bool whole_cpus; /* the target is the whole system */
} pk_trial;

/*
 * Tries `attr` on this process, in the form that its PMU takes, and lowers it as far as the event
 * allows until it opens: its precision to `least_precise`, and its levels to user mode. Returns 0,
 * or the errno value of the refusal.
 */
int pk_negotiate(const pk_trial *trial, struct perf_event_attr *attr);

/* Whether the errno value is for a clock that cannot be read in an NMI, as most events need. */
bool pk_refuses_clock(int number, const struct perf_event_attr *attr);

/* Whether an errno value says that the machine lacks an event, whoever asks. */
bool pk_means_unsupported(int number);

/* The cause and cure of the errno value `number`, which opening `attr` for `pid` gave. */
pk_error *pk_explain_refusal(int number, const struct perf_event_attr *attr, int32_t pid);

/* The failure to do something with the errno value `number`; for EMFILE, with its cure. */
pk_error *pk_explain_failure(int number, const char *failure);

/* A sentence on what it takes to measure the kernel too. Free it. */
char *pk_kernel_access_advice(void);

/* Raises a soft limit of this process, such as RLIMIT_NOFILE, to the hard one, and returns that. */
uint64_t pk_raise_limit(int resource);

#endif
