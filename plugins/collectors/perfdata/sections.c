#include "sections.h"

#include "base/system.h"
#include "base/text.h"
#include "event_names.h"
#include "events.h"
#include "facts.h"
#include "files.h"
#include "hiperf.h"
#include "simpleperf.h"
#include "sized_string.h"
#include "tracing.h"

#include <inttypes.h>

/* The sizes of build ids that are shorter than SHA-1's: MD5 or a UUID, and lld's default. */
#define MD5_SIZE 16
#define XXHASH_SIZE 8

/* Writers that give no size pad a shorter id with zeros. */
static uint32_t size_without_padding(const uint8_t *id)
{
    uint32_t size = PK_PERF_BUILD_ID_MAX;
    while (size > 0 && id[size - 1] == 0)
        size--;
    if (size == 0 || size > MD5_SIZE)
        return size ? PK_PERF_BUILD_ID_MAX : 0;
    return size > XXHASH_SIZE ? MD5_SIZE : XXHASH_SIZE;
}

void sections_read_build_ids(recording *file, pk_cursor *entries)
{
    while (pk_cursor_left(entries) && !entries->failed) {
        struct perf_event_header header = pk_perf_read_header(entries);
        pk_cursor entry = pk_cursor_part(entries, header.size - sizeof header);
        pk_cursor_u32(&entry); /* the pid of a guest */
        const uint8_t *id = pk_cursor_bytes(&entry, PK_PERF_BUILD_ID_FIELD);
        const char *path = pk_cursor_text(&entry);
        entries->failed |= entry.failed;
        if (entry.failed || (header.misc & PERF_RECORD_MISC_CPUMODE_MASK) > PERF_RECORD_MISC_USER)
            continue;
        uint32_t size = header.misc & PK_PERF_MISC_BUILD_ID_SIZE
                            ? PK_MIN(id[PK_PERF_BUILD_ID_MAX], PK_PERF_BUILD_ID_MAX)
                            : size_without_padding(id);
        files_set_build_id(file, path, id, size);
    }
}

static void read_cpus(recording *file, pk_cursor *section)
{
    pk_cursor_u32(section); /* those that are available */
    PK_AUTO_FREE char *online = pk_format("%u", pk_cursor_u32(section));
    if (!section->failed)
        facts_add(file, "cpus", online);
}

static void read_workload(recording *file, pk_cursor *section)
{
    PK_AUTO_FREE char *line = pk_strdup(read_sized_string(section));
    PK_AUTO_VECTOR pk_texts words = {0};
    char *rest;
    for (char *word = strtok_r(line, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
        pk_push(&words, word);
    facts_set_command(file, &words);
}

static void read_command_line(recording *file, pk_cursor *section)
{
    pk_cursor arguments = *section;
    uint32_t count = pk_cursor_u32(&arguments);
    if (count == pk_cursor_left(&arguments)) { /* hiperf writes one string, and that is its size */
        read_workload(file, section);
        return;
    }
    PK_AUTO_VECTOR pk_texts words = {0};
    for (uint32_t i = 0; i < count && !arguments.failed; i++)
        pk_push(&words, read_sized_string(&arguments));
    *section = arguments;
    if (!section->failed)
        facts_set_command(file, &words);
}

static void read_event_names(recording *file, pk_cursor *section)
{
    uint32_t count = pk_cursor_u32(section);
    uint32_t attr_size = pk_cursor_u32(section);
    for (uint32_t i = 0; i < count && !section->failed; i++) {
        pk_cursor_bytes(section, attr_size);
        uint64_t id_count = pk_cursor_u32(section);
        const char *name = read_sized_string(section);
        pk_cursor ids = pk_cursor_part(section, id_count * sizeof(uint64_t));
        if (section->failed)
            return;
        if (id_count)
            event_names_set_by_id(file, pk_cursor_u64(&ids), name);
        event_names_set_by_index(file, i, name);
    }
}

static void read_clock(recording *file, pk_cursor *section)
{
    pk_cursor_u64(section); /* a version and the clock's id */
    uint64_t wall_time = pk_cursor_u64(section);
    if (!section->failed)
        facts_set_start(file, wall_time / PK_SECOND);
}

static void read_off_cpu(recording *file, pk_cursor *section)
{
    (void)section;
    file->events->traces_off_cpu = true;
}

typedef struct feature_reader {
    uint32_t feature;
    const char *key; /* for a feature that is one string: the property that it gives */
    void (*read)(recording *file, pk_cursor *section);
} feature_reader;

static const feature_reader readers[] = {
    {PK_PERF_FEATURE_TRACING_DATA, .read = tracing_read_formats},
    {PK_PERF_FEATURE_BUILD_ID, .read = sections_read_build_ids},
    {PK_PERF_FEATURE_HOSTNAME, .key = "host"},
    {PK_PERF_FEATURE_OSRELEASE, .key = "os"},
    {PK_PERF_FEATURE_VERSION, .key = "perf-version"},
    {PK_PERF_FEATURE_ARCH, .key = "arch"},
    {PK_PERF_FEATURE_NRCPUS, .read = read_cpus},
    {PK_PERF_FEATURE_CPUDESC, .key = "cpu"},
    {PK_PERF_FEATURE_CPUID, .key = "cpu-id"},
    {PK_PERF_FEATURE_CMDLINE, .read = read_command_line},
    {PK_PERF_FEATURE_EVENT_DESC, .read = read_event_names},
    {PK_PERF_FEATURE_CLOCK_DATA, .read = read_clock},
    {PK_SIMPLEPERF_FEATURE_FILE, .read = simpleperf_read_files},
    {PK_SIMPLEPERF_FEATURE_META_INFO, .read = simpleperf_read_meta_info},
    {PK_SIMPLEPERF_FEATURE_FILE2, .read = simpleperf_read_file_messages},
    {PK_HIPERF_FEATURE_FILES_SYMBOL, .read = hiperf_read_files},
    {PK_HIPERF_FEATURE_WORKLOAD_CMD, .read = read_workload},
    {PK_HIPERF_FEATURE_RECORD_TIME, .key = "local-time"},
    {PK_HIPERF_FEATURE_CPU_OFF, .read = read_off_cpu},
    {PK_HIPERF_FEATURE_UNISTACK_TABLE, .read = hiperf_read_stacks},
};

/* Also tells a dump of the feature. */
static const feature_reader *find_reader(recording *file, uint64_t feature, pk_perf_section place)
{
    if (recording_is_dumped(file)) {
        const char *name = pk_perf_feature_name(feature);
        PK_AUTO_FREE char *text =
            pk_format("feature %" PRIu64 " %s: %" PRIu64 " bytes at offset 0x%" PRIx64, feature,
                      name ? name : "(unknown)", place.size, place.offset);
        recording_describe(file, PK_PERF_FEATURE_FORMAT, text);
    }
    for (size_t i = 0; i < PK_COUNT_OF(readers); i++)
        if (readers[i].feature == feature)
            return &readers[i];
    return NULL;
}

static pk_error *apply(recording *file, const feature_reader *reader, pk_cursor section)
{
    if (reader->key && pk_cursor_left(&section))
        facts_add(file, reader->key, read_sized_string(&section));
    else if (reader->read && (pk_cursor_left(&section) || reader->read == read_off_cpu))
        reader->read(file, &section);
    return pk_cursor_check(&section, "a field");
}

static void warn_of_damage(const recording *file, uint32_t feature, pk_error *error)
{
    if (error)
        pk_log(file->host, PK_LOG_WARNING,
               "%s: its %s section is damaged, and the rest of it is not used: %s", file->path,
               pk_perf_feature_name(feature), error->message);
    pk_error_destroy(error);
}

void sections_read(recording *file, const input *source, uint32_t feature, pk_perf_section place)
{
    const feature_reader *reader = find_reader(file, feature, place);
    if (!reader)
        return;
    PK_AUTO_VECTOR pk_bytes bytes = {0};
    pk_cursor section;
    pk_error *error = input_read_section(source, place, "the section", &bytes, &section);
    warn_of_damage(file, feature, error ? error : apply(file, reader, section));
}

void sections_read_record(recording *file, pk_cursor body)
{
    uint64_t feature = pk_cursor_u64(&body);
    pk_perf_section place = {pk_cursor_offset(&body), pk_cursor_left(&body)};
    const feature_reader *reader = find_reader(file, feature, place);
    if (reader)
        warn_of_damage(file, reader->feature, apply(file, reader, body));
}
