/*
 * The helper's view of the target. It makes a round of all threads at the sampling rate (rounds.c),
 * finds new threads, programs and code (family.c), and turns the kernel's exact times into the
 * weights of the stacks that it has seen (ledger.c).
 */
#ifndef PLUGINS_COLLECTORS_SAMPLER_PTRACE_WATCH_H
#define PLUGINS_COLLECTORS_SAMPLER_PTRACE_WATCH_H

#include "base/table.h"
#include "messages.h"
#include "ptrace/helper.h"
#include "ptrace/snapshot.h"
#include "sampler/recipes.h"

struct settings {
    pk_sampling sampling;
    uint64_t period; /* between the samples of a running thread */
    bool inherits;
};

struct process {
    int32_t pid;
    uint32_t threads;
    uint32_t live_threads;
    bool is_root; /* it was there at first */
    bool has_foreign_children;
    uint64_t cpu_time; /* with that of the children that it has waited for */
    uint64_t read_in;  /* the reading of the totals that got it */
    pk_address_space space;
    bool is_held;          /* the launched command, before its exec */
    bool may_have_code;    /* that we do not know: it has had page faults */
    bool had_threads;      /* since its last exec */
    uint64_t code_told_at; /* on the target's clock */
    uint64_t listed_at;    /* the round in which its threads were listed last */
};

/* What the host has been told of a thread's time. CPU times are as the kernel counts them. */
struct ledger {
    uint64_t since;      /* the start of observation, on the target's clock */
    uint64_t ran_before; /* that */
    uint64_t ran;        /* the latest reading */
    uint64_t charged;    /* to samples, from `ran_before` on */
    uint64_t first_run;  /* the CPU time before the first sample; 0 until then */
    uint64_t last_run;   /* and before the latest */
    uint64_t waited;     /* since the start */
    uint64_t queued;     /* the kernel's count when waits were told last */
    uint64_t sampled_at; /* the round of the last sample */
    bool has_slept;      /* since waits were told last */
    bool is_left_out;    /* `run` is in a system call, and the kernel is not wanted */
    bool is_waiting;     /* in `wait`, when it was last seen */
    pk_bytes run, wait;  /* the last snapshots */
};

enum errand {
    NO_ERRAND,
    SAMPLE_RUN,
    SAMPLE_WAIT
};

struct thread {
    pk_task task;
    int32_t cpu;
    struct process *process;
    char name[PK_COMM_SIZE];
    uint64_t page_faults;
    pk_ticks ticks;
    pk_ticks ticks_at_sample;
    uint64_t ran_at; /* the last round in which it was seen to have run */
    bool is_new;     /* in this round */
    bool has_ended;
    bool was_refused;          /* for good */
    uint32_t refusals;         /* in a row, to be traced */
    uint64_t first_refused_at; /* its CPU time then */

    /* As the last look found it */
    pk_task_times times;
    pk_task_status status;
    pk_task_place place;
    int64_t departures;         /* from a CPU */
    int64_t uncounted_arrivals; /* the kernel misses some */
    bool is_known;
    bool was_on_cpu;
    bool is_due; /* another look, even if it has not run */

    enum errand errand;  /* why it was interrupted */
    uint64_t own_sleeps; /* those that our stop has added to its count since */
    struct ledger ledger;
};

/* The CPU time of the whole target. */
struct totals {
    pk_task root;
    uint64_t first; /* reading */
    uint64_t most;
    uint64_t of_ended_roots;
    uint64_t charged; /* to samples, since the first reading */
    uint64_t readings;
    uint64_t next_reading; /* on CLOCK_MONOTONIC */
};

/* Of the samples of running threads, and of the time between them. */
struct bias {
    uint64_t samples;
    uint64_t in_calls;
    pk_ticks ticks;
};

struct watch {
    pk_helper *helper;
    const struct settings *settings;
    PK_VECTOR(struct thread *) threads;
    PK_TABLE(struct {
        int32_t key;           /* a tid */
        struct thread *thread; /* or NULL */
        bool is_foreign;       /* a child that was there before us */
    })
    ids;
    bool is_sampling;
    bool must_wait_for_room;
    uint64_t round;
    uint64_t first_round;  /* since the last pause */
    uint64_t began;        /* then, on the target's clock */
    uint64_t stride;       /* running threads are sampled in one of this many rounds */
    uint64_t interval;     /* the mean time between those, which may exceed the period */
    uint64_t watermark;    /* on the target's clock */
    uint64_t woke_host_at; /* likewise */
    uint64_t lost[2];      /* other messages, and samples */

    struct totals totals;
    struct bias bias;

    int load_file; /* /proc/loadavg, which ends with the newest id */
    int32_t newest_id;
    uint64_t searched_at;   /* a round */
    uint64_t next_search;   /* on CLOCK_MONOTONIC */
    uint32_t searches_left; /* before the next new id */
    /* Under a CPU limit: the helper's CPU time after the last round, and that of a usual one. */
    uint64_t cpu_time;
    uint64_t round_cost;
    bool was_limited;
};

static inline uint64_t watch_now(const struct watch *watch)
{
    return pk_now(watch->helper->target->clock);
}

/* ---- rounds.c ---- */

/* A pk_helper's `run`, whose context begins with a struct settings. */
void watch_run(pk_helper *helper);

/* ---- family.c ---- */

void family_begin(struct watch *watch);
struct thread *family_find(const struct watch *watch, int32_t tid);

/* Appends the threads that have started since the last call, and drops those that have ended. */
void family_update(struct watch *watch);

/* Follows a new name or program. False if the thread cannot be sampled now. */
bool family_identify(struct watch *watch, struct thread *thread);

/* Tells the host of new code. It must come before the samples that lie in it. */
void family_tell_code(struct watch *watch, struct thread *thread);

void family_end_thread(struct watch *watch, struct thread *thread);
void family_clear(struct watch *watch);

/* ---- totals.c ---- */

void totals_open(struct watch *watch);
void totals_update(struct watch *watch);
/* How much more can be charged before the samples clearly exceed the kernel's count. */
uint64_t totals_room(const struct watch *watch);
void totals_close(struct watch *watch); /* after the ledgers */

/* ---- bias.c ---- */

void bias_count(struct watch *watch, struct thread *thread, bool is_in_call);
void bias_close(struct watch *watch);

/* ---- ledger.c ---- */

/* Sends a message about a thread, timed now unless it has a time. */
void tell(struct watch *watch, const struct thread *thread, pk_message message, const void *bytes);
void tell_watermark(struct watch *watch, uint64_t time);

/* These go by `thread->times`, which must be fresh. */
void ledger_open(struct thread *thread, uint64_t since);
void ledger_charge_run(struct watch *watch, struct thread *thread, bool are_times_exact);
void ledger_begin_wait(struct watch *watch, struct thread *thread);
void ledger_end_wait(struct watch *watch, struct thread *thread);
void ledger_excuse_run(struct thread *thread); /* since the last reading, it ran because of us */
void ledger_close(struct watch *watch, struct thread *thread, bool has_ended);

#endif
