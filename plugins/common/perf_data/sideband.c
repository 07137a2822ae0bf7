/* The kernel's records other than samples: mappings, threads, switches and losses. */
#include "base/text.h"
#include "perf_data/decoding.h"

#define DELETED " (deleted)"
#define HEADER(record, type, kind) stamped((record), sizeof(type), (kind))

/* Call it once the record's own fields are read, so that they are never taken for its trailer. */
static pk_record stamped(pk_perf_decoding *record, uint32_t size, uint32_t kind)
{
    pk_perf_decoder *decoder = record->decoder;
    const struct perf_event_attr *attr = &record->stream->attr;
    pk_perf_stamp stamp;
    if (!pk_perf_read_trailer(record->body, attr, &stamp) ||
        !(attr->sample_type & PERF_SAMPLE_TIME))
        stamp.time = decoder->latest_time;
    decoder->latest_time = PK_MAX(decoder->latest_time, stamp.time);
    return (pk_record){size, kind, stamp.time, stamp.pid, stamp.tid, stamp.cpu, 0, {0}, NULL};
}

static void add(pk_perf_decoding *record, pk_record *result, int32_t pid, int32_t tid)
{
    result->pid = pid;
    result->tid = tid;
    pk_batch_add(&record->decoder->batch, result);
}

static bool is_anonymous(const char *path)
{
    static const char *const prefixes[] = {
        "//anon", "/anon_hugepage", "/memfd:", "/dev/zero", "/dev/ashmem",
        "/SYSV",  "[anon",          "[heap]",  "[stack"};
    for (size_t i = 0; i < PK_COUNT_OF(prefixes); i++)
        if (pk_starts_with(path, prefixes[i]))
            return true;
    return *path == '\0';
}

pk_module_identity pk_perf_identify(pk_batch *batch, const char *path)
{
    if (pk_ends_with(path, DELETED)) {
        size_t length = strlen(path) - strlen(DELETED);
        char *copy = memcpy(pk_batch_allocate(batch, length + 1), path, length);
        copy[length] = '\0';
        path = copy;
    }
    uint32_t kind = is_anonymous(path)              ? PK_MODULE_ANONYMOUS
                    : pk_starts_with(path, "[vdso") ? PK_MODULE_VDSO
                                                    : PK_MODULE_FILE;
    return (pk_module_identity){.path = path, .kind = kind};
}

/*
 * perf adds the kernel's first symbol to the name of its mapping, and gives that symbol's address
 * as the offset. Where the writer did not know it, offsets are plain addresses.
 */
static void place_kernel(pk_mapping_record *mapping, const char *symbol)
{
    uint64_t text = mapping->offset;
    if (text == 0 && *symbol)
        text = mapping->start;
    mapping->identity = (pk_module_identity){.path = PK_PERF_KERNEL_PATH, .kind = PK_MODULE_KERNEL};
    if (mapping->length == 0) {
        mapping->start = text = 0;
        mapping->length = UINT64_MAX;
    } else if (text > mapping->start && text - mapping->start < mapping->length) {
        mapping->length -= text - mapping->start;
        mapping->start = text;
    }
    mapping->offset = text <= mapping->start ? mapping->start - text : mapping->start;
}

static void decode_mapping(pk_perf_decoding *record)
{
    pk_perf_mmap map = pk_perf_read_mmap(&record->body, record->header);
    uint32_t mode = record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
    bool is_data = record->header.misc & PERF_RECORD_MISC_MMAP_DATA;
    if ((is_data && !record->decoder->data_mappings) || mode > PERF_RECORD_MISC_USER)
        return;

    pk_mapping_record mapping = {
        .header = HEADER(record, pk_mapping_record, PK_RECORD_MAPPING),
        .start = map.start,
        .length = PK_MIN(map.length, UINT64_MAX - map.start),
        .offset = map.offset,
    };
    bool in_kernel = mode == PERF_RECORD_MISC_KERNEL;
    if (in_kernel && pk_starts_with(map.path, PK_PERF_KERNEL_PATH)) {
        place_kernel(&mapping, map.path + strlen(PK_PERF_KERNEL_PATH));
    } else if (in_kernel) {
        mapping.identity = (pk_module_identity){.path = map.path, .kind = PK_MODULE_KERNEL_MODULE};
        mapping.offset = 0;
    } else {
        mapping.identity = pk_perf_identify(&record->decoder->batch, map.path);
        mapping.identity.inode = map.inode;
        mapping.identity.inode_generation = map.inode_generation;
        if (map.path[0] == '[') /* old kernels give such a mapping's address as its offset */
            mapping.offset = map.offset == map.start ? 0 : map.offset;
    }
    mapping.identity.build_id_size = map.build_id.count;
    if (map.build_id.count)
        memcpy(mapping.identity.build_id, map.build_id.rows, map.build_id.count);
    add(record, &mapping.header, in_kernel ? -1 : map.pid, in_kernel ? -1 : map.tid);
}

/* Code that the kernel made at run time, such as a BPF program: a module with one function. */
static void decode_kernel_symbol(pk_perf_decoding *record)
{
    uint64_t start = pk_cursor_u64(&record->body);
    uint32_t length = pk_cursor_u32(&record->body);
    pk_cursor_u16(&record->body); /* its type */
    uint16_t flags = pk_cursor_u16(&record->body);
    const char *name = pk_cursor_text(&record->body);
    if (flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER)
        return;

    pk_module_identity identity = {.path = name, .kind = PK_MODULE_KERNEL_MODULE};
    pk_mapping_record mapping = {.header = HEADER(record, pk_mapping_record, PK_RECORD_MAPPING),
                                 .identity = identity,
                                 .start = start,
                                 .length = PK_MIN(length, UINT64_MAX - start)};
    add(record, &mapping.header, -1, -1);

    pk_symbol *symbol = pk_batch_allocate(&record->decoder->batch, sizeof *symbol);
    pk_named_range *range = pk_batch_allocate(&record->decoder->batch, sizeof *range);
    *symbol = (pk_symbol){.name = name, .length = length};
    *range = (pk_named_range){.length = length, .symbols = {symbol, 1, sizeof *symbol}};
    pk_names_record names = {.header = PK_RECORD_HEADER(pk_names_record, PK_RECORD_NAMES),
                             .identity = identity,
                             .ranges = {range, 1, sizeof *range}};
    add(record, &names.header, -1, -1);
}

static void decode_thread_name(pk_perf_decoding *record)
{
    int32_t pid = (int32_t)pk_cursor_u32(&record->body);
    int32_t tid = (int32_t)pk_cursor_u32(&record->body);
    const char *name = pk_cursor_text(&record->body);
    pk_thread_name_record named = {HEADER(record, pk_thread_name_record, PK_RECORD_THREAD_NAME),
                                   name};
    named.header.flags = record->header.misc & PERF_RECORD_MISC_COMM_EXEC ? PK_THREAD_EXEC : 0;
    add(record, &named.header, pid, tid);
}

static void decode_fork_or_exit(pk_perf_decoding *record)
{
    int32_t pid = (int32_t)pk_cursor_u32(&record->body);
    int32_t parent_pid = (int32_t)pk_cursor_u32(&record->body);
    int32_t tid = (int32_t)pk_cursor_u32(&record->body);
    int32_t parent_tid = (int32_t)pk_cursor_u32(&record->body);
    uint64_t time = pk_cursor_u64(&record->body);
    if (record->header.type == PERF_RECORD_EXIT) {
        pk_record ended = HEADER(record, pk_record, PK_RECORD_EXIT);
        add(record, &ended, pid, tid);
        return;
    }
    pk_fork_record fork = {HEADER(record, pk_fork_record, PK_RECORD_FORK), parent_pid, parent_tid};
    /* perf makes up a fork for each thread that is running when it starts. */
    if (time == 0 || record->header.misc & PERF_RECORD_MISC_FORK_EXEC)
        fork.header.flags = PK_FORK_EXISTING;
    add(record, &fork.header, pid, tid);
}

static void decode_switch(pk_perf_decoding *record)
{
    if (record->header.type == PERF_RECORD_SWITCH_CPU_WIDE)
        pk_cursor_u64(&record->body); /* the other thread, which has a record of its own */
    pk_record change = HEADER(record, pk_record, PK_RECORD_SWITCH);
    uint16_t misc = record->header.misc;
    change.flags = (misc & PERF_RECORD_MISC_SWITCH_OUT ? PK_SWITCH_OUT : 0) |
                   (misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? PK_SWITCH_PREEMPTED : 0);
    /* Every CPU's idle task has tid 0, and none of them waits for anything. */
    if (change.tid > 0)
        pk_batch_add(&record->decoder->batch, &change);
}

static uint32_t event_with_id(const pk_perf_decoding *record, uint64_t id)
{
    const pk_perf_stream *stream = pk_perf_stream_with_id(record->decoder, id);
    return (stream ? stream : record->stream)->event;
}

static void decode_loss(pk_perf_decoding *record)
{
    pk_loss_record loss = {.event = record->stream->event};
    if (record->header.type == PERF_RECORD_LOST)
        loss.event = event_with_id(record, pk_cursor_u64(&record->body));
    else if (record->header.misc & PK_PERF_MISC_LOST_SAMPLES_FILTERED)
        return;
    loss.lost = pk_cursor_u64(&record->body);
    loss.header = HEADER(record, pk_loss_record, PK_RECORD_LOSS);
    pk_batch_add(&record->decoder->batch, &loss.header);
}

static void decode_throttle(pk_perf_decoding *record)
{
    pk_cursor_u64(&record->body); /* the time */
    pk_throttle_record throttle = {.event = event_with_id(record, pk_cursor_u64(&record->body))};
    pk_cursor_u64(&record->body); /* the stream id */
    throttle.header = HEADER(record, pk_throttle_record, PK_RECORD_THROTTLE);
    if (throttle.event != PK_NONE)
        pk_batch_add(&record->decoder->batch, &throttle.header);
}

void pk_perf_decode_sideband(pk_perf_decoding *record)
{
    switch (record->header.type) {
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        decode_mapping(record);
        break;
    case PERF_RECORD_KSYMBOL:
        decode_kernel_symbol(record);
        break;
    case PERF_RECORD_COMM:
        decode_thread_name(record);
        break;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        decode_fork_or_exit(record);
        break;
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE:
        decode_switch(record);
        break;
    case PERF_RECORD_LOST:
    case PERF_RECORD_LOST_SAMPLES:
        decode_loss(record);
        break;
    case PERF_RECORD_THROTTLE:
        decode_throttle(record);
        break;
    default:
        break;
    }
}
