#include "perf_writer/sections.h"

#define COMPRESSION_ZSTD 1
/* perf sets this much aside for what each compressed record unpacks to. */
#define UNPACKING_ROOM (2 * 65536)

void sections_observe(description *about, const pk_record *record)
{
    const pk_property_record *property = (const pk_property_record *)record;
    const pk_command_record *command = (const pk_command_record *)record;
    const pk_mapping_record *mapping = (const pk_mapping_record *)record;
    if (record->kind == PK_RECORD_PROPERTY && !(record->flags & PK_PROPERTY_LABEL)) {
        const char *key = pk_intern(&about->texts, property->key);
        pk_table_put(&about->properties, &key, NULL)->value =
            pk_intern(&about->texts, property->value);
    } else if (record->kind == PK_RECORD_COMMAND) {
        about->command.count = 0;
        PK_EACH_ROW (const char *, argument, command->arguments)
            pk_push(&about->command, pk_intern(&about->texts, *argument));
    } else if (record->kind == PK_RECORD_MAPPING && mapping->identity.build_id_size) {
        const char *path = pk_intern(&about->texts, mapping->identity.path);
        pk_table_put(&about->build_ids, &path, NULL)->identity = mapping->identity;
    }
}

static const char *property_value(description *about, const char *key)
{
    key = pk_intern(&about->texts, key);
    __auto_type property = pk_table_find(&about->properties, &key);
    return property ? property->value : NULL;
}

static bool put_string(pk_bytes *out, const char *text)
{
    if (!text)
        return false;
    size_t start = out->count;
    put_u32(out, 0);
    put_name(out, text);
    uint32_t size = out->count - start - sizeof size;
    memcpy(out->rows + start, &size, sizeof size);
    return true;
}

static bool put_build_ids(const description *about, pk_bytes *out)
{
    PK_EACH (file, &about->build_ids) {
        uint32_t kind = file->identity.kind;
        bool in_kernel = kind == PK_MODULE_KERNEL || kind == PK_MODULE_KERNEL_MODULE;
        uint8_t id[PK_PERF_BUILD_ID_FIELD] = {0};
        id[PK_PERF_BUILD_ID_MAX] = PK_MIN(file->identity.build_id_size, PK_PERF_BUILD_ID_MAX);
        memcpy(id, file->identity.build_id, id[PK_PERF_BUILD_ID_MAX]);

        size_t start =
            begin_record(out, 0,
                         PK_PERF_MISC_BUILD_ID_SIZE |
                             (in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER));
        put_u32(out, UINT32_MAX); /* the pid that stands for the host, as opposed to a guest */
        pk_append(out, id, sizeof id);
        put_name(out, file->key);
        end_record(out, start);
    }
    return about->build_ids.count > 0;
}

static bool put_cpus(description *about, pk_bytes *out)
{
    const char *cpus = property_value(about, "cpus");
    for (int available_then_online = 0; cpus && available_then_online < 2; available_then_online++)
        put_u32(out, strtoul(cpus, NULL, 10));
    return cpus;
}

static bool put_command_line(const description *about, pk_bytes *out)
{
    static const char *const recorder[] = {"profkit", "record", "--"};
    if (about->command.count == 0)
        return false;
    put_u32(out, PK_COUNT_OF(recorder) + about->command.count);
    for (size_t i = 0; i < PK_COUNT_OF(recorder); i++)
        put_string(out, recorder[i]);
    PK_EACH (argument, &about->command)
        put_string(out, *argument);
    return true;
}

static bool put_event_names(const description *about, pk_bytes *out)
{
    put_u32(out, about->streams.count);
    put_u32(out, ATTR_SIZE);
    PK_EACH (event, &about->streams) {
        pk_append(out, &event->attr, ATTR_SIZE);
        put_u32(out, 1);
        put_string(out, event->name);
        put_u64(out, event->id);
    }
    return true;
}

/* perf then reports on branches by default, which it refuses unless some event has them. */
static bool has_branches(const description *about)
{
    PK_EACH (event, &about->streams)
        if (event->attr.sample_type & PERF_SAMPLE_BRANCH_STACK)
            return true;
    return false;
}

static bool put_compression(const description *about, pk_bytes *out)
{
    /* A version, the method, its level, a ratio that is only shown, and the room to set aside. */
    const uint32_t fields[] = {0, COMPRESSION_ZSTD, COMPRESSION_LEVEL, 0, UNPACKING_ROOM};
    if (about->compressed)
        pk_append(out, fields, sizeof fields);
    return about->compressed;
}

bool sections_put(description *about, uint32_t feature, pk_bytes *out)
{
    switch (feature) {
    case PK_PERF_FEATURE_TRACING_DATA:
        return tracing_put(&about->tracepoints, out);
    case PK_PERF_FEATURE_BUILD_ID:
        return put_build_ids(about, out);
    case PK_PERF_FEATURE_HOSTNAME:
        return put_string(out, property_value(about, "host"));
    case PK_PERF_FEATURE_OSRELEASE:
        return put_string(out, property_value(about, "os"));
    case PK_PERF_FEATURE_ARCH:
        return put_string(out, property_value(about, "arch"));
    case PK_PERF_FEATURE_NRCPUS:
        return put_cpus(about, out);
    case PK_PERF_FEATURE_CPUDESC:
        return put_string(out, property_value(about, "cpu"));
    case PK_PERF_FEATURE_CMDLINE:
        return put_command_line(about, out);
    case PK_PERF_FEATURE_EVENT_DESC:
        return put_event_names(about, out);
    case PK_PERF_FEATURE_BRANCH_STACK:
        return has_branches(about);
    case PK_PERF_FEATURE_COMPRESSED:
        return put_compression(about, out);
    default:
        return false;
    }
}

void sections_clear(description *about)
{
    pk_pool_clear(&about->texts);
    pk_vector_clear(&about->streams);
    pk_table_clear(&about->properties);
    pk_vector_clear(&about->command);
    pk_table_clear(&about->build_ids);
    tracing_clear(&about->tracepoints);
}
