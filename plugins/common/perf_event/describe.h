/*
 * Tells the host what the kernel's records do not: the kernel and its modules, the processes that
 * were there before a run began, and the content of what they map.
 */
#ifndef PROFKIT_PERF_EVENT_DESCRIBE_H
#define PROFKIT_PERF_EVENT_DESCRIBE_H

#include "base/batch.h"
#include "perf_event/attachment.h"
#include "perf_event/modules.h"
#include "perf_event/moved_text.h"

/* Set the first two fields. Records gather in the batch, which only pk_describe_target emits. */
typedef struct pk_describer {
    const pk_host *host;
    pk_batch *batch;
    pk_build_id own_vdso;
    pk_build_id vdso_32; /* that of 32-bit processes */
    PK_TABLE(struct {
        int32_t key;
        bool should_warn; /* no warning was given yet, and it has not run another program */
    })
    unreadable; /* processes whose mappings we may not read */
    pk_code_history code_history;
} pk_describer;

void pk_describe_kernel(pk_describer *describer);

/* Describes the threads that are attached or, for a cgroup or the system, all that are in it. */
pk_error *pk_describe_target(pk_describer *describer, const pk_attachment *attachment,
                             pk_held_files *files, pk_ids *described);

/* Describes the threads and mappings that a process has now, as having been there at `time`. */
void pk_describe_process(pk_describer *describer, pk_held_files *files, int32_t pid, uint64_t time);

/* Describes the code among some lines of /proc/PID/maps, which it changes. */
void pk_describe_lines(pk_describer *describer, pk_held_files *files, int32_t pid, int32_t tid,
                       uint64_t time, char *lines);

/* Gives a mapping its build id, and the host its content. `file` is what pk_hold_file gave. */
void pk_describe_content(pk_describer *describer, pk_mapping_record *mapping, pk_held_file *file);

/* Follows a record that is in the batch. If a file's code has been moved, maps it as that file. */
void pk_describe_moved_text(pk_describer *describer, pk_held_files *files, const pk_record *record);

#endif
