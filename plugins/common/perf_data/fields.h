/*
 * The fields of the kernel's perf records, as perf_event_open(2) lays them out. Nothing is copied
 * or interpreted: arrays point into the record, at any alignment.
 */
#ifndef PROFKIT_PERF_DATA_FIELDS_H
#define PROFKIT_PERF_DATA_FIELDS_H

#include "base/cursor.h"

#include <linux/perf_event.h>

/* Newer than the oldest <linux/perf_event.h> that profkit builds with. */
#define PK_PERF_FORMAT_LOST (UINT64_C(1) << 4)
#define PK_PERF_SAMPLE_BRANCH_COUNTERS (UINT64_C(1) << 19)
#define PK_PERF_MISC_LOST_SAMPLES_FILTERED (1U << 15)
#define PK_PERF_RECORD_CALLCHAIN_DEFERRED 22
#define PK_PERF_CONTEXT_USER_DEFERRED ((uint64_t)-640)
#define PK_PERF_BUILD_ID_MAX 20
/* hiperf's addition to sample_type: a list of pids between the user registers and stack. */
#define PK_HIPERF_SAMPLE_SERVER_PIDS (UINT64_C(1) << 31)
/* Every bit of sample_type whose field is understood. */
#define PK_PERF_SAMPLE_KNOWN \
    (((uint64_t)PERF_SAMPLE_WEIGHT_STRUCT * 2 - 1) | PK_HIPERF_SAMPLE_SERVER_PIDS)

/* What a sample begins with and, under attr.sample_id_all, every other record ends with. */
typedef struct pk_perf_stamp {
    uint64_t time;
    uint64_t id;
    uint64_t stream_id;
    int32_t pid; /* -1 if absent, as are tid and cpu */
    int32_t tid;
    int32_t cpu;
} pk_perf_stamp;

/* A field that sample_type leaves out is zero or empty, but `period` is then the attr's. */
typedef struct pk_perf_sample {
    pk_perf_stamp stamp;
    uint64_t ip;
    uint64_t address;
    uint64_t period;
    pk_array readings;     /* read them with pk_perf_reading_at() */
    pk_array callchain;    /* u64, with PERF_CONTEXT_* markers */
    pk_array raw;          /* bytes */
    pk_array branches;     /* struct perf_branch_entry */
    uint64_t register_abi; /* enum perf_sample_regs_abi */
    pk_array registers;    /* u64: the user's */
    pk_array stack;        /* bytes: the part of the copy that the kernel filled */
    uint64_t weight;       /* a latency, not the period */
    uint64_t data_source;
    uint64_t transaction;
    pk_array interrupt_registers; /* u64 */
    uint64_t physical_address;
    uint64_t cgroup;
    uint64_t data_page_size;
    uint64_t code_page_size;
    pk_array aux; /* bytes */
} pk_perf_sample;

typedef struct pk_perf_reading {
    uint64_t value;
    uint64_t id; /* 0 without PERF_FORMAT_ID */
} pk_perf_reading;

/* PERF_RECORD_MMAP or PERF_RECORD_MMAP2. */
typedef struct pk_perf_mmap {
    int32_t pid;
    int32_t tid;
    uint64_t start;
    uint64_t length;
    uint64_t offset;
    uint32_t major; /* these four are 0 if there is a build id */
    uint32_t minor;
    uint64_t inode;
    uint64_t inode_generation;
    uint32_t protection; /* 0 if unknown */
    pk_array build_id;   /* bytes */
    const char *path;
} pk_perf_mmap;

/* Each of these reads what follows a record's header. Check the cursor afterwards. */
void pk_perf_read_sample(pk_cursor *body, const struct perf_event_attr *attr,
                         pk_perf_sample *sample);
pk_perf_mmap pk_perf_read_mmap(pk_cursor *body, struct perf_event_header header);

/* The size of the stamp at the end of records that are not samples. */
size_t pk_perf_trailer_size(const struct perf_event_attr *attr);

/* Reads that stamp from the end of `rest`. False, with an empty stamp, if there is none. */
bool pk_perf_read_trailer(pk_cursor rest, const struct perf_event_attr *attr, pk_perf_stamp *stamp);

pk_perf_reading pk_perf_reading_at(const pk_perf_sample *sample, const struct perf_event_attr *attr,
                                   uint32_t index);

/* One row of an array of u64 at any alignment. */
static inline uint64_t pk_perf_word(pk_array words, uint32_t index)
{
    uint64_t word;
    memcpy(&word, (const char *)words.rows + (size_t)index * sizeof word, sizeof word);
    return word;
}

static inline struct perf_event_header pk_perf_read_header(pk_cursor *cursor)
{
    struct perf_event_header header;
    pk_cursor_copy(cursor, &header, sizeof header);
    return header;
}

#endif
