/* The container of perf.data: its header, and the numbers of its records and feature sections. */
#ifndef PROFKIT_PERF_DATA_FILE_H
#define PROFKIT_PERF_DATA_FILE_H

#include "perf_data/fields.h"

#define PK_PERF_MAGIC "PERFILE2"
#define PK_PERF_MAGIC_V1 "PERFFILE"
#define PK_PERF_MAGIC_SIZE 8
#define PK_PERF_PIPE_HEADER_SIZE 16 /* the magic and this size; records follow */
#define PK_PERF_FEATURE_BITS 256
#define PK_PERF_RECORD_LIMIT 65528 /* the largest size that is a multiple of 8 */

/* Values of pk_record.origin_format, for texts that describe these parts of a file. */
#define PK_PERF_HEADER_FORMAT "perf.header.text"
#define PK_PERF_FEATURE_FORMAT "perf.feature.text"

/* In an entry of the build id feature: the id's size follows its 20 bytes. */
#define PK_PERF_MISC_BUILD_ID_SIZE (1U << 15)
#define PK_PERF_BUILD_ID_FIELD 24

/* What a tracing-data section starts with, before its version. */
#define PK_PERF_TRACING_MAGIC "\x17\x08\x44tracing"

typedef struct pk_perf_section {
    uint64_t offset;
    uint64_t size;
} pk_perf_section;

/* The data is followed by a pk_perf_section for each feature bit that is set. */
typedef struct pk_perf_file_header {
    char magic[PK_PERF_MAGIC_SIZE];
    uint64_t size;
    uint64_t attr_size; /* of a row of `attrs`: a perf_event_attr, then the section of its ids */
    pk_perf_section attrs;
    pk_perf_section data;
    pk_perf_section event_types;
    uint64_t features[PK_PERF_FEATURE_BITS / 64];
} pk_perf_file_header;

/* The records that tools write. Those of the kernel lie below them. */
enum pk_perf_record_type {
    PK_PERF_RECORD_ATTR = 64,
    PK_PERF_RECORD_EVENT_TYPE = 65, /* obsolete in perf, which skips it; it carries our chunks */
    PK_PERF_RECORD_TRACING_DATA = 66,
    PK_PERF_RECORD_BUILD_ID = 67,
    PK_PERF_RECORD_FINISHED_ROUND = 68,
    PK_PERF_RECORD_ID_INDEX = 69, /* with no entries, it carries our chunks in a pipe */
    PK_PERF_RECORD_AUXTRACE = 71,
    PK_PERF_RECORD_STAT = 76,
    PK_PERF_RECORD_EVENT_UPDATE = 78,
    PK_PERF_RECORD_FEATURE = 80,
    PK_PERF_RECORD_COMPRESSED = 81,
    PK_PERF_RECORD_COMPRESSED2 = 83,
    PK_SIMPLEPERF_RECORD_FIRST = 32769, /* from here on, `misc` is the high half of the size */
    PK_SIMPLEPERF_RECORD_KERNEL_SYMBOL = 32769,
    PK_SIMPLEPERF_RECORD_SPLIT = 32772,
    PK_SIMPLEPERF_RECORD_SPLIT_END = 32773,
    PK_SIMPLEPERF_RECORD_EVENT_ID = 32774,
    PK_SIMPLEPERF_RECORD_TRACING_DATA = 32777
};

/* What a PK_PERF_RECORD_EVENT_UPDATE changes. */
enum pk_perf_update {
    PK_PERF_UPDATE_NAME = 2
};

enum pk_perf_feature {
    PK_PERF_FEATURE_TRACING_DATA = 1,
    PK_PERF_FEATURE_BUILD_ID = 2,
    PK_PERF_FEATURE_HOSTNAME = 3,
    PK_PERF_FEATURE_OSRELEASE = 4,
    PK_PERF_FEATURE_VERSION = 5,
    PK_PERF_FEATURE_ARCH = 6,
    PK_PERF_FEATURE_NRCPUS = 7,
    PK_PERF_FEATURE_CPUDESC = 8,
    PK_PERF_FEATURE_CPUID = 9,
    PK_PERF_FEATURE_TOTAL_MEM = 10,
    PK_PERF_FEATURE_CMDLINE = 11,
    PK_PERF_FEATURE_EVENT_DESC = 12,
    PK_PERF_FEATURE_BRANCH_STACK = 15,
    PK_PERF_FEATURE_DIR_FORMAT = 24,
    PK_PERF_FEATURE_COMPRESSED = 27,
    PK_PERF_FEATURE_CLOCK_DATA = 29,
    PK_SIMPLEPERF_FEATURE_FILE = 128,
    PK_SIMPLEPERF_FEATURE_META_INFO = 129,
    PK_SIMPLEPERF_FEATURE_FILE2 = 132,
    PK_HIPERF_FEATURE_FILES_SYMBOL = 192,
    PK_HIPERF_FEATURE_WORKLOAD_CMD = 193,
    PK_HIPERF_FEATURE_RECORD_TIME = 194,
    PK_HIPERF_FEATURE_CPU_OFF = 195,
    PK_HIPERF_FEATURE_UNISTACK_TABLE = 197
};

/* The writer's own name for a number, such as "MMAP2" or "BUILD_ID"; NULL if it is unknown. */
const char *pk_perf_record_name(uint32_t type);
const char *pk_perf_feature_name(uint64_t feature);

/* An attr of any size: fields that it lacks are zero, and newer ones are dropped. */
static inline struct perf_event_attr pk_perf_attr_from(const void *bytes, size_t size)
{
    struct perf_event_attr attr = {0};
    if (bytes)
        memcpy(&attr, bytes, size < sizeof attr ? size : sizeof attr);
    return attr;
}

#endif
