#include "header.h"

#include "base/text.h"
#include "events.h"
#include "sections.h"

#include <inttypes.h>

/* The first headers had no feature bits. */
#define SMALLEST_HEADER offsetof(pk_perf_file_header, features)
#define LARGEST_ATTR 4096
#define OLD_EVENT_TYPE_SIZE 72

static pk_error *read_fixed_part(const input *source, pk_perf_file_header *header)
{
    PK_AUTO_VECTOR pk_bytes bytes = {0};
    pk_cursor cursor;
    uint64_t size = source->size < sizeof *header ? SMALLEST_HEADER : sizeof *header;
    pk_error *error =
        input_read_section(source, (pk_perf_section){0, size}, "its header", &bytes, &cursor);
    if (error)
        return error;
    pk_cursor_copy(&cursor, header, size);
    if (header->size < sizeof *header)
        memset(header->features, 0, sizeof header->features);

    if (header->size < SMALLEST_HEADER || header->size > LARGEST_ATTR)
        return pk_fail("offset 0x%zx: a header cannot be %" PRIu64 " bytes long",
                       offsetof(pk_perf_file_header, size), header->size);
    if (header->attr_size < PERF_ATTR_SIZE_VER0 + sizeof(pk_perf_section) ||
        header->attr_size > LARGEST_ATTR || header->attrs.size < header->attr_size)
        return pk_fail("offset 0x%zx: the header defines no events, so the file is damaged",
                       offsetof(pk_perf_file_header, attr_size));
    if (header->data.offset < header->size || header->data.offset > source->size ||
        header->data.size > INT64_MAX)
        return pk_fail("offset 0x%zx: the header puts the records outside the file, which ends at "
                       "0x%" PRIx64,
                       offsetof(pk_perf_file_header, data), source->size);
    if (!input_holds(source, header->attrs))
        return NULL; /* reading them says so */
    return events_check_count(header->attrs.size / header->attr_size, header->attrs.offset);
}

static pk_error *read_attrs(recording *file, const input *source, const pk_perf_file_header *header)
{
    PK_AUTO_VECTOR pk_bytes attr_bytes = {0};
    PK_AUTO_VECTOR pk_bytes id_bytes = {0};
    pk_cursor rows;
    pk_error *error = input_read_section(source, header->attrs, "its events", &attr_bytes, &rows);
    uint64_t all_ids = 0;
    while (!error && pk_cursor_left(&rows) >= header->attr_size) {
        pk_cursor attr = pk_cursor_part(&rows, header->attr_size - sizeof(pk_perf_section));
        pk_perf_section place;
        pk_cursor_copy(&rows, &place, sizeof place);
        pk_cursor ids;
        if (input_holds(source, place))
            error = events_check_ids(all_ids += place.size / sizeof(uint64_t), place.offset);
        if (!error)
            error = input_read_section(source, place, "the ids of an event", &id_bytes, &ids);
        if (!error)
            error = events_add(file, attr, ids);
    }
    return error;
}

/* Before it had a feature for the names of events, perf kept those of tracepoints here. */
static void read_event_types(recording *file, const input *source, pk_perf_section place)
{
    PK_AUTO_VECTOR pk_bytes bytes = {0};
    pk_cursor rows;
    place.size = PK_MIN(place.size, (uint64_t)PK_EVENT_LIMIT * OLD_EVENT_TYPE_SIZE);
    pk_error_destroy(input_read_section(source, place, "its event types", &bytes, &rows));
    while (pk_cursor_left(&rows) >= OLD_EVENT_TYPE_SIZE)
        events_read_type(file, pk_cursor_part(&rows, OLD_EVENT_TYPE_SIZE));
}

static uint32_t count_features(const pk_perf_file_header *header)
{
    uint32_t count = 0;
    for (size_t i = 0; i < PK_COUNT_OF(header->features); i++)
        count += __builtin_popcountll(header->features[i]);
    return count;
}

static void read_features(recording *file, const input *source, const pk_perf_file_header *header)
{
    PK_AUTO_VECTOR pk_bytes bytes = {0};
    pk_perf_section place = {header->data.offset + header->data.size,
                             count_features(header) * sizeof place};
    pk_cursor table;
    pk_error_destroy(input_read_section(source, place, "its features", &bytes, &table));
    bool whole = true;
    for (uint32_t feature = 0; feature < PK_PERF_FEATURE_BITS; feature++) {
        if (!(header->features[feature / 64] >> feature % 64 & 1))
            continue;
        pk_cursor_copy(&table, &place, sizeof place);
        if (table.failed || !input_holds(source, place))
            whole = false;
        else
            sections_read(file, source, feature, place);
    }
    if (!whole)
        pk_log(file->host, PK_LOG_WARNING,
               "%s was cut short at offset 0x%" PRIx64 ", after its last record: names of events "
               "and functions, and build ids, may be missing",
               file->path, source->size);
}

static void describe(recording *file, const pk_perf_file_header *header)
{
    PK_AUTO_FREE char *text =
        pk_format("magic %.8s, header size %" PRIu64 "\n"
                  "attributes: %u of %" PRIu64 " bytes at offset 0x%" PRIx64 "\n"
                  "data: %" PRIu64 " bytes at offset 0x%" PRIx64 "\nfeatures: %u",
                  header->magic, header->size, file->decoder.streams.count,
                  header->attr_size - sizeof(pk_perf_section), header->attrs.offset,
                  header->data.size, header->data.offset, count_features(header));
    recording_describe(file, PK_PERF_HEADER_FORMAT, text);
}

pk_error *header_read(recording *file, const input *source, pk_perf_section *data)
{
    if (source->pipe_format) {
        *data = (pk_perf_section){PK_PERF_PIPE_HEADER_SIZE, UINT64_MAX - PK_PERF_PIPE_HEADER_SIZE};
        if (recording_is_dumped(file))
            recording_describe(file, PK_PERF_HEADER_FORMAT,
                               "pipe format: attributes and features are among the records");
        return NULL;
    }

    pk_perf_file_header header = {0};
    pk_error *error = read_fixed_part(source, &header);
    if (!error)
        error = read_attrs(file, source, &header);
    if (error)
        return error;
    if (recording_is_dumped(file))
        describe(file, &header);
    read_event_types(file, source, header.event_types);

    /* perf fills in the size when it ends. profkit does as it goes, but may not have got to it. */
    *data = header.data;
    file->unfinished = header.data.size == 0;
    if (!input_holds(source, header.data))
        return NULL;
    if (file->unfinished || count_features(&header) == 0)
        data->size = UINT64_MAX - data->offset;
    else
        read_features(file, source, &header);
    return NULL;
}
