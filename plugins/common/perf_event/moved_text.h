/*
 * Some programs copy their code to anonymous memory at the same address, to get huge pages. The
 * kernel then reports anonymous code. This finds the pages that still equal the file that was
 * there, so that they can be described as that file's.
 */
#ifndef PROFKIT_PERF_EVENT_MOVED_TEXT_H
#define PROFKIT_PERF_EVENT_MOVED_TEXT_H

#include "base/table.h"
#include "perf_event/mapped_file.h"

#include <profkit/record.h>

#define PK_RECENT_ANONYMOUS 4

typedef struct pk_code_range {
    uint64_t start;
    uint64_t end;
    uint64_t time; /* when it was mapped */
} pk_code_range;

/* Where each process has had a file's code. A zeroed one is empty. */
typedef PK_TABLE(struct {
    int32_t key;     /* the pid */
    uint32_t misses; /* searches that found nothing */
    PK_VECTOR(pk_code_range) files;
    /* Each CPU has its own ring, so these may be read before the file that they replace. */
    pk_code_range anonymous[PK_RECENT_ANONYMOUS];
    uint32_t anonymous_count;
}) pk_code_history;

typedef struct pk_moved_run {
    pk_mapped_file file; /* another mapping of it, through which it can be opened */
    pk_code_range range;
    uint64_t offset; /* of the range, in the file */
} pk_moved_run;

/* A zeroed one is empty. Release it with pk_moved_text_clear(). */
typedef struct pk_moved_text {
    PK_VECTOR(pk_moved_run) runs;
    char *maps; /* holds their paths */
} pk_moved_text;

/* Searches the anonymous code that a thread's process has now, within a range. */
pk_moved_text pk_moved_text_find(int32_t pid, int32_t tid, pk_code_range within);

/* Follows mappings and exits, and searches only if anonymous code has replaced a file's. */
pk_moved_text pk_moved_text_follow(pk_code_history *history, const pk_record *record);

/* Notes the code of a file for which there is no record to follow. */
void pk_code_history_add(pk_code_history *history, int32_t pid, pk_code_range file);

void pk_moved_text_clear(pk_moved_text *moved);
void pk_code_history_clear(pk_code_history *history);

#endif
