/*
 * One run of a command under callgrind. Every process logs to one FIFO, which tells us when a
 * program starts, where it loads a file and when it has written a dump.
 *
 * callgrind does not follow fork and exec by itself: a child begins with its parent's counts, and
 * an exec forgets all counts and reuses the names of the dumps. So it is told to dump after a fork
 * and before an exec, each dump is moved away at once, and a child's first is thrown out.
 */
#ifndef CACHESIM_SIMULATION_H
#define CACHESIM_SIMULATION_H

#include "base/pool.h"
#include "geometry.h"
#include "layout.h"

/* The label of the dump that a process writes when it is switched off. */
#define AT_PAUSE "at-pause"

typedef enum instrumentation {
    INSTRUMENTATION_OFF,
    INSTRUMENTATION_ON,
    INSTRUMENTATION_UNKNOWN /* forked while some processes had it on and others off */
} instrumentation;

/* What a process runs between its start or exec and its end or next exec. */
typedef struct program {
    int32_t pid;
    const char *name;    /* NULL if it was forked */
    const char *command; /* as its dumps have it; NULL before the first */
    loads loads;
    pk_indexes dumps; /* for simulation_dump_path() */
    instrumentation state;
    bool inherits;            /* its next dump holds its parent's counts */
    bool has_undumped_counts; /* it may have some that are in no dump yet */
    bool in_exec;             /* its last dump was written just before an exec */
    bool ended;
    /* From one line of the log to a later one */
    const object *loading;
    const char *trigger;
    const char *dumping;
} program;

struct process {
    int32_t key;
    uint32_t program;
};

typedef struct simulation {
    const pk_host *host;
    char *folder;
    int log;
    int keeper;        /* the lifeline of log_keeper.h; or -1 */
    pk_scratch unread; /* the log's last, unfinished line */
    instrumentation at_exec;
    PK_VECTOR(program) programs;     /* in the order of their start */
    PK_TABLE(struct process) latest; /* the program that each pid runs */
    uint32_t dump_count;
    objects objects;
    pk_pool texts;
    pk_texts arguments;
} simulation;

pk_error *simulation_create(const pk_host *host, bool paused, simulation **created);

/* Makes `arguments` the command to run. The programs in the list `native` are not simulated. */
void simulation_set_command(simulation *run, const char *valgrind, const geometry caches[CACHES],
                            const char *native, pk_array command);

/* Takes in what has been logged. It does not wait. */
pk_error *simulation_follow(simulation *run);

/* Free it. */
char *simulation_dump_path(const simulation *run, uint32_t dump);

/* Removes its folder too, unless processes still need it. NULL is ignored. */
void simulation_destroy(simulation *run);

#endif
