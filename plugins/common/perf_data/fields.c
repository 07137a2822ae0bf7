#include "perf_data/fields.h"

#include "base/memory.h"

#define TIME_FORMATS (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)
#define TRAILER_FIELDS                                                             \
    (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
     PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

/* The bytes that fields of one word take, given a bit for each. */
static size_t size_of_words(uint64_t fields)
{
    return (size_t)__builtin_popcountll(fields) * sizeof(uint64_t);
}

static inline uint64_t word_if(pk_cursor *cursor, uint64_t present)
{
    return present ? pk_cursor_u64(cursor) : 0;
}

static inline pk_array take_rows(pk_cursor *cursor, uint64_t count, uint32_t size)
{
    const void *rows = pk_cursor_rows(cursor, count, size);
    return (pk_array){rows, rows ? (uint32_t)count : 0, size};
}

static inline void read_thread_and_time(pk_cursor *cursor, uint64_t type, pk_perf_stamp *stamp)
{
    stamp->pid = type & PERF_SAMPLE_TID ? (int32_t)pk_cursor_u32(cursor) : -1;
    stamp->tid = type & PERF_SAMPLE_TID ? (int32_t)pk_cursor_u32(cursor) : -1;
    stamp->time = word_if(cursor, type & PERF_SAMPLE_TIME);
}

static inline void read_ids_and_cpu(pk_cursor *cursor, uint64_t type, pk_perf_stamp *stamp)
{
    if (type & PERF_SAMPLE_ID)
        stamp->id = pk_cursor_u64(cursor);
    stamp->stream_id = word_if(cursor, type & PERF_SAMPLE_STREAM_ID);
    stamp->cpu = type & PERF_SAMPLE_CPU ? (int32_t)pk_cursor_u64(cursor) : -1;
}

static pk_array read_readings(pk_cursor *body, uint64_t format)
{
    size_t times = size_of_words(format & TIME_FORMATS);
    size_t size = sizeof(uint64_t) + size_of_words(format & (PERF_FORMAT_ID | PK_PERF_FORMAT_LOST));
    if (!(format & PERF_FORMAT_GROUP))
        return take_rows(body, 1, size + times);
    uint64_t count = pk_cursor_u64(body);
    pk_cursor_bytes(body, times);
    return take_rows(body, count, size);
}

pk_perf_reading pk_perf_reading_at(const pk_perf_sample *sample, const struct perf_event_attr *attr,
                                   uint32_t index)
{
    pk_cursor row =
        pk_cursor_over(pk_array_row(sample->readings, index), sample->readings.stride, 0);
    uint64_t value = pk_cursor_u64(&row);
    if (!(attr->read_format & PERF_FORMAT_GROUP))
        pk_cursor_bytes(&row, size_of_words(attr->read_format & TIME_FORMATS));
    return (pk_perf_reading){value, word_if(&row, attr->read_format & PERF_FORMAT_ID)};
}

static pk_array read_branches(pk_cursor *body, uint64_t branch_type)
{
    uint64_t count = pk_cursor_u64(body);
    word_if(body, branch_type & PERF_SAMPLE_BRANCH_HW_INDEX);
    pk_array branches = take_rows(body, count, sizeof(struct perf_branch_entry));
    if (branch_type & PK_PERF_SAMPLE_BRANCH_COUNTERS)
        pk_cursor_rows(body, count, sizeof(uint64_t));
    return branches;
}

static pk_array read_registers(pk_cursor *body, uint64_t abi, uint64_t mask)
{
    return take_rows(body, abi ? (uint64_t)__builtin_popcountll(mask) : 0, sizeof(uint64_t));
}

static pk_array read_stack(pk_cursor *body)
{
    pk_array stack = take_rows(body, pk_cursor_u64(body), 1);
    uint64_t filled = word_if(body, stack.count);
    stack.count = (uint32_t)PK_MIN(filled, stack.count);
    return stack;
}

static void read_rare_fields(pk_cursor *body, const struct perf_event_attr *attr,
                             pk_perf_sample *sample)
{
    uint64_t type = attr->sample_type;
    sample->weight = word_if(body, type & (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT));
    sample->data_source = word_if(body, type & PERF_SAMPLE_DATA_SRC);
    sample->transaction = word_if(body, type & PERF_SAMPLE_TRANSACTION);
    if (type & PERF_SAMPLE_REGS_INTR)
        sample->interrupt_registers =
            read_registers(body, pk_cursor_u64(body), attr->sample_regs_intr);
    sample->physical_address = word_if(body, type & PERF_SAMPLE_PHYS_ADDR);
    sample->cgroup = word_if(body, type & PERF_SAMPLE_CGROUP);
    sample->data_page_size = word_if(body, type & PERF_SAMPLE_DATA_PAGE_SIZE);
    sample->code_page_size = word_if(body, type & PERF_SAMPLE_CODE_PAGE_SIZE);
    if (type & PERF_SAMPLE_AUX)
        sample->aux = take_rows(body, pk_cursor_u64(body), 1);
}

void pk_perf_read_sample(pk_cursor *body, const struct perf_event_attr *attr,
                         pk_perf_sample *sample)
{
    uint64_t type = attr->sample_type;
    *sample = (pk_perf_sample){0};
    sample->stamp.id = word_if(body, type & PERF_SAMPLE_IDENTIFIER);
    sample->ip = word_if(body, type & PERF_SAMPLE_IP);
    read_thread_and_time(body, type, &sample->stamp);
    sample->address = word_if(body, type & PERF_SAMPLE_ADDR);
    read_ids_and_cpu(body, type, &sample->stamp);
    sample->period = type & PERF_SAMPLE_PERIOD ? pk_cursor_u64(body) : attr->sample_period;
    if (type & PERF_SAMPLE_READ)
        sample->readings = read_readings(body, attr->read_format);
    if (type & PERF_SAMPLE_CALLCHAIN)
        sample->callchain = take_rows(body, pk_cursor_u64(body), sizeof(uint64_t));
    if (type & PERF_SAMPLE_RAW)
        sample->raw = take_rows(body, pk_cursor_u32(body), 1);
    if (type & PERF_SAMPLE_BRANCH_STACK)
        sample->branches = read_branches(body, attr->branch_sample_type);
    if (type & PERF_SAMPLE_REGS_USER) {
        sample->register_abi = pk_cursor_u64(body);
        sample->registers = read_registers(body, sample->register_abi, attr->sample_regs_user);
    }
    if (type & PK_HIPERF_SAMPLE_SERVER_PIDS)
        pk_cursor_rows(body, pk_cursor_u64(body), sizeof(uint64_t));
    if (type & PERF_SAMPLE_STACK_USER)
        sample->stack = read_stack(body);
    if (type >= PERF_SAMPLE_WEIGHT)
        read_rare_fields(body, attr, sample);
}

/*
 * Some kernels leave the flag for a build id set once another profiler has asked for one. The
 * field then holds a device and an inode, which do not pass for a size, an id and zeros.
 */
static pk_array read_build_id(pk_cursor field)
{
    pk_array id = take_rows(&field, pk_cursor_u32(&field), 1);
    while (id.count && pk_cursor_left(&field))
        if (pk_cursor_u8(&field) != 0)
            return (pk_array){0};
    return id;
}

pk_perf_mmap pk_perf_read_mmap(pk_cursor *body, struct perf_event_header header)
{
    pk_perf_mmap map = {0};
    map.pid = (int32_t)pk_cursor_u32(body);
    map.tid = (int32_t)pk_cursor_u32(body);
    map.start = pk_cursor_u64(body);
    map.length = pk_cursor_u64(body);
    map.offset = pk_cursor_u64(body);
    if (header.type == PERF_RECORD_MMAP2) {
        pk_cursor file = pk_cursor_part(body, sizeof(uint32_t) + PK_PERF_BUILD_ID_MAX);
        if (header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
            map.build_id = read_build_id(file);
        if (map.build_id.count == 0) {
            map.major = pk_cursor_u32(&file);
            map.minor = pk_cursor_u32(&file);
            map.inode = pk_cursor_u64(&file);
            map.inode_generation = pk_cursor_u64(&file);
        }
        map.protection = pk_cursor_u32(body);
        pk_cursor_u32(body); /* the flags of mmap(2) */
    }
    map.path = pk_cursor_text(body);
    return map;
}

size_t pk_perf_trailer_size(const struct perf_event_attr *attr)
{
    return attr->sample_id_all ? size_of_words(attr->sample_type & TRAILER_FIELDS) : 0;
}

bool pk_perf_read_trailer(pk_cursor rest, const struct perf_event_attr *attr, pk_perf_stamp *stamp)
{
    *stamp = (pk_perf_stamp){.pid = -1, .tid = -1, .cpu = -1};
    size_t size = pk_perf_trailer_size(attr);
    if (size == 0 || size > pk_cursor_left(&rest))
        return false;
    pk_cursor_bytes(&rest, pk_cursor_left(&rest) - size);
    read_thread_and_time(&rest, attr->sample_type, stamp);
    read_ids_and_cpu(&rest, attr->sample_type, stamp);
    if (attr->sample_type & PERF_SAMPLE_IDENTIFIER)
        stamp->id = pk_cursor_u64(&rest);
    return true;
}
