/* The processes and threads of one source, kept right across fork, exec and the reuse of ids. */
#ifndef CORE_MODEL_TASKS_H
#define CORE_MODEL_TASKS_H

#include "model/selection.h"
#include "model/stacks.h"

struct process {
    int32_t key;  /* its pid */
    bool in_exec; /* it has exec'd, and no sample has shown the new program yet */
    const char *name;
    struct space space;
};

struct task {
    int32_t key; /* its tid */
    int32_t pid;
    const char *comm;
    pk_thread described; /* as it was when it was last interned as `thread` */
    uint32_t thread;     /* PK_NONE if it is excluded */
    struct recent_stack recent;
};

struct tasks {
    struct profile *profile;
    const struct selection *selection;
    PK_TABLE(struct process) processes;
    PK_TABLE(struct task) threads;
    struct space kernel;
    uint64_t last_version;
};

/* Forgets every process, for the next source. */
void tasks_clear(struct tasks *tasks);

/* These make what is not known yet. Their results move when another is made. */
struct process *tasks_process(struct tasks *tasks, int32_t pid);
struct task *tasks_thread(struct tasks *tasks, int32_t pid, int32_t tid);

/* The task's row in the profile's threads, or PK_NONE if it is excluded. Intern the labels first.
 */
uint32_t tasks_describe(struct tasks *tasks, struct task *task, int32_t cpu, pk_array labels);

/* Returns the id of the mapped module. */
uint32_t tasks_map(struct tasks *tasks, const pk_mapping_record *record);
void tasks_name(struct tasks *tasks, const pk_thread_name_record *record);
void tasks_fork(struct tasks *tasks, const pk_fork_record *record);
void tasks_exit(struct tasks *tasks, const pk_record *record);

#endif
