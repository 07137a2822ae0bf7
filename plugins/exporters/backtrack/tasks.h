/* The processes and threads as the forgotten records left them, so that a file can begin there. */
#ifndef PROFKIT_BACKTRACK_TASKS_H
#define PROFKIT_BACKTRACK_TASKS_H

#include "base/mappings.h"
#include "perf_writer/writer.h"
#include "queue.h"

/* Set the host, and zero the rest. */
struct tasks {
    const pk_host *host;
    PK_TABLE(struct process {
        int32_t key; /* -1 for the kernel */
        uint32_t threads;
        pk_mappings mappings;
    }) processes;
    PK_TABLE(struct thread {
        int32_t key;
        int32_t pid;
        bool is_alive;
        bool is_asleep;
        char *name;
        struct entry *last_sample;
    }) threads;
};

/* Takes the entry of any timed record. */
void tasks_apply(struct tasks *tasks, struct entry *entry);

/* Adds the records that say what there is at this time. */
void tasks_write(const struct tasks *tasks, uint64_t time, writer *out);

/* Likewise the samples and switches of the threads that are asleep, once a span has begun. */
void tasks_write_sleepers(const struct tasks *tasks, uint64_t time, writer *out);

void tasks_deinit(struct tasks *tasks);

/* Adds a record of a queue. */
void write_kept(writer *out, const pk_record *record);

#endif
