/* A process that has anonymous code, and where its runtime leaves the names. */
#ifndef PROFKIT_SYMBOLIZERS_JIT_PROCESS_H
#define PROFKIT_SYMBOLIZERS_JIT_PROCESS_H

#include "jitdump.h"

#include <profkit/host.h>
#include <sys/types.h>

/* What the processes of one source share. */
typedef struct source_facts {
    bool live;
    bool monotonic; /* its clock is the one that runtimes use */
    uid_t user;     /* the owner of the recording */
} source_facts;

typedef struct process {
    int32_t pid;
    char comm[16];
    source_facts source;
    struct process *parent; /* whose code it got at a fork, or NULL */
    uint64_t forked_at;
    /* From /proc while it lives; otherwise guesses. */
    bool inspected;
    int32_t own_pid; /* in its own namespace */
    uid_t user;
    time_t started;
    int own_tmp; /* its /tmp if that is not ours, or -1 */

    uint32_t dump_module; /* the jitdump that it mapped, or PK_NONE */
    bool dump_sought;
    char *dump_path; /* NULL unless it is open */
    jitdump dump;
    uint64_t dump_read_at;
    uint64_t first_sample;
} process;

process *process_create(int32_t pid, source_facts source);
void process_destroy(process *self);

/* Takes from /proc what will be gone once the process is. */
void process_inspect(process *self);

/* Its perf map, with the path to be freed; or -1. Each path is explained to `module`. */
int process_open_map(const process *self, const pk_host *host, const pk_module *module,
                     char **path);

/* Whether it has a jitdump. The first call looks for it. */
bool process_open_dump(process *self, const pk_host *host, const pk_module *module);

#endif
