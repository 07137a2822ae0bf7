/* The sections that OpenHarmony's hiperf adds to perf.data. */
#ifndef PROFKIT_PERFDATA_HIPERF_H
#define PROFKIT_PERFDATA_HIPERF_H

#include "base/table.h"
#include "perf_data/fields.h"
#include "recording.h"

typedef struct hiperf_node_key {
    int32_t pid;
    uint32_t index;
} hiperf_node_key;

/* With --dedup_stack, a sample names a node in its process's tree of stacks. */
typedef struct hiperf_stacks {
    PK_TABLE(struct {
        hiperf_node_key key;
        uint64_t node;
    })
    nodes;
    pk_numbers chain; /* of the latest sample */
} hiperf_stacks;

/* Each leaves `section` failed if it is damaged. */
void hiperf_read_files(recording *file, pk_cursor *section);
void hiperf_read_stacks(recording *file, pk_cursor *section);

/* Gives a sample its callchain back, if `rest`, which follows its fields, names a node. */
void hiperf_restore_stack(recording *file, pk_perf_sample *sample, pk_cursor rest);

void hiperf_clear(hiperf_stacks *stacks);

#endif
