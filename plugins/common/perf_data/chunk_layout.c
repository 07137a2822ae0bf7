/*
 * This is the file format. Add fields only at the end of a chunk, never to the common start, an
 * identity or a list's rows. Older files lack them, so the reader must then allow their absence.
 */
#include "perf_data/chunk_layout.h"

#define FIELD(type, structure, member)                     \
    {                                                      \
        PK_FIELD_##type, offsetof(structure, member), NULL \
    }
#define LIST(row, structure, member)                       \
    {                                                      \
        PK_FIELD_LIST, offsetof(structure, member), &(row) \
    }

const pk_layout pk_chunk_header_layout = {
    sizeof(pk_record),
    {FIELD(U64, pk_record, time), FIELD(ID, pk_record, pid), FIELD(ID, pk_record, tid),
     FIELD(ID, pk_record, cpu), FIELD(U32, pk_record, flags)},
};

static const pk_layout bare = {.size = sizeof(pk_record)};

static const pk_layout number = {sizeof(uint64_t), {{PK_FIELD_U64, 0, NULL}}};

static const pk_layout text = {sizeof(const char *), {{PK_FIELD_TEXT, 0, NULL}}};

static const pk_layout begin = {
    sizeof(pk_begin_chunk),
    {FIELD(U32, pk_begin_chunk, version), FIELD(TEXT, pk_begin_chunk, writer)},
};

static const pk_layout stream = {
    sizeof(pk_stream_chunk),
    {FIELD(U64, pk_stream_chunk, id), FIELD(ID, pk_stream_chunk, event),
     FIELD(BYTES, pk_stream_chunk, attr)},
};

static const pk_layout note = {
    sizeof(pk_note_chunk),
    {FIELD(U32, pk_note_chunk, level), FIELD(TEXT, pk_note_chunk, text)},
};

static const pk_layout source = {sizeof(pk_source_record),
                                 {FIELD(OPTIONAL_TEXT, pk_source_record, name)}};

static const pk_layout property = {
    sizeof(pk_property_record),
    {FIELD(TEXT, pk_property_record, key), FIELD(TEXT, pk_property_record, value)},
};

static const pk_layout command = {sizeof(pk_command_record),
                                  {LIST(text, pk_command_record, arguments)}};

static const pk_layout event = {
    sizeof(pk_event_record),
    {FIELD(ID, pk_event_record, event), FIELD(TEXT, pk_event_record, name),
     FIELD(OPTIONAL_TEXT, pk_event_record, unit), FIELD(OPTIONAL_TEXT, pk_event_record, source),
     FIELD(OPTIONAL_TEXT, pk_event_record, category),
     FIELD(OPTIONAL_TEXT, pk_event_record, description), FIELD(U64, pk_event_record, scale)},
};

static const pk_layout metric = {
    sizeof(pk_metric_record),
    {FIELD(TEXT, pk_metric_record, name), FIELD(OPTIONAL_TEXT, pk_metric_record, unit),
     FIELD(TEXT, pk_metric_record, numerator), FIELD(OPTIONAL_TEXT, pk_metric_record, denominator),
     FIELD(OPTIONAL_TEXT, pk_metric_record, description), FIELD(U64, pk_metric_record, scale)},
};

static const pk_layout module = {
    sizeof(pk_module_record),
    {FIELD(IDENTITY, pk_module_record, identity), FIELD(BYTES, pk_module_record, image)},
};

static const pk_layout symbol = {
    sizeof(pk_symbol),
    {FIELD(TEXT, pk_symbol, name), FIELD(OPTIONAL_TEXT, pk_symbol, linkage_name),
     FIELD(OPTIONAL_TEXT, pk_symbol, file), FIELD(U32, pk_symbol, line),
     FIELD(U32, pk_symbol, binding), FIELD(U64, pk_symbol, start), FIELD(U64, pk_symbol, length),
     FIELD(U32, pk_symbol, local_rank)},
};

static const pk_layout range = {
    sizeof(pk_named_range),
    {FIELD(U64, pk_named_range, offset), FIELD(U64, pk_named_range, length),
     FIELD(U64, pk_named_range, address), FIELD(U64, pk_named_range, code_epoch),
     LIST(symbol, pk_named_range, symbols)},
};

static const pk_layout names = {
    sizeof(pk_names_record),
    {FIELD(IDENTITY, pk_names_record, identity), LIST(range, pk_names_record, ranges),
     FIELD(START_LINES, pk_names_record, ranges)},
};

static const pk_layout frame_symbol = {
    sizeof(pk_symbol),
    {FIELD(TEXT, pk_symbol, name), FIELD(OPTIONAL_TEXT, pk_symbol, linkage_name),
     FIELD(OPTIONAL_TEXT, pk_symbol, file), FIELD(U32, pk_symbol, line),
     FIELD(U32, pk_symbol, binding), FIELD(U64, pk_symbol, start), FIELD(U64, pk_symbol, length),
     FIELD(U32, pk_symbol, local_rank), FIELD(U32, pk_symbol, start_line)},
};

static const pk_layout frame = {
    sizeof(pk_frame_record),
    {FIELD(U32, pk_frame_record, frame), FIELD(IDENTITY, pk_frame_record, identity),
     FIELD(U64, pk_frame_record, offset), FIELD(U64, pk_frame_record, address),
     FIELD(U64, pk_frame_record, code_epoch), LIST(frame_symbol, pk_frame_record, symbols)},
};

static const pk_layout count = {
    sizeof(pk_count_record),
    {FIELD(ID, pk_count_record, event), FIELD(U64, pk_count_record, value),
     FIELD(U64, pk_count_record, raw), FIELD(U64, pk_count_record, enabled),
     FIELD(U64, pk_count_record, running), FIELD(U64, pk_count_record, begin),
     FIELD(U64, pk_count_record, end), FIELD(OPTIONAL_TEXT, pk_count_record, comm)},
};

static const pk_layout mapping = {
    sizeof(pk_mapping_record),
    {FIELD(IDENTITY, pk_mapping_record, identity), FIELD(U64, pk_mapping_record, start),
     FIELD(U64, pk_mapping_record, length), FIELD(U64, pk_mapping_record, offset)},
};

static const pk_layout loss = {
    sizeof(pk_loss_record),
    {FIELD(ID, pk_loss_record, event), FIELD(U64, pk_loss_record, lost)},
};

static const pk_layout branch = {
    sizeof(pk_taken_branch),
    {FIELD(U64, pk_taken_branch, from), FIELD(U64, pk_taken_branch, to),
     FIELD(U32, pk_taken_branch, flags), FIELD(U32, pk_taken_branch, cycles)},
};

static const pk_layout sample = {
    sizeof(pk_raw_sample_record),
    {FIELD(U32, pk_raw_sample_record, truncation), FIELD(U64, pk_raw_sample_record, samples),
     FIELD(U64, pk_raw_sample_record, code_epoch), FIELD(U64, pk_raw_sample_record, data_address),
     LIST(number, pk_raw_sample_record, kernel_stack),
     LIST(number, pk_raw_sample_record, user_stack), LIST(branch, pk_raw_sample_record, branches),
     FIELD(BYTES, pk_raw_sample_record, payload)},
};

static const pk_layout edge = {
    sizeof(pk_edge_record),
    {FIELD(ID, pk_edge_record, event), FIELD(U64, pk_edge_record, from),
     FIELD(U64, pk_edge_record, to), FIELD(U64, pk_edge_record, count),
     FIELD(U64, pk_edge_record, mispredicted)},
};

static const pk_layout custom = {
    sizeof(pk_custom_record),
    {FIELD(TEXT, pk_custom_record, type), FIELD(BYTES, pk_custom_record, data)},
};

static const pk_layout frame_use = {
    sizeof(pk_frame_use),
    {FIELD(U32, pk_frame_use, frame), FIELD(U16, pk_frame_use, native_callees),
     FIELD(U16, pk_frame_use, replaces)},
};

static const pk_layout label = {sizeof(pk_label),
                                {FIELD(TEXT, pk_label, key), FIELD(TEXT, pk_label, value)}};

static const pk_layout context = {
    sizeof(pk_context_chunk),
    {LIST(frame_use, pk_context_chunk, symbolic_stack), LIST(label, pk_context_chunk, labels),
     FIELD(U32, pk_context_chunk, kept), FIELD(U32, pk_context_chunk, native_depth)},
};

static const pk_layout derived_sample = {
    sizeof(pk_raw_sample_record),
    {FIELD(ID, pk_raw_sample_record, event), FIELD(U32, pk_raw_sample_record, truncation),
     FIELD(U64, pk_raw_sample_record, weight), FIELD(U64, pk_raw_sample_record, samples),
     LIST(number, pk_raw_sample_record, kernel_stack),
     LIST(number, pk_raw_sample_record, user_stack)},
};

const pk_layout *pk_chunk_layout(uint32_t kind)
{
    static const pk_layout *const layouts[] = {
        [PK_CHUNK_BEGIN] = &begin,
        [PK_CHUNK_END] = &bare,
        [PK_CHUNK_STREAM] = &stream,
        [PK_CHUNK_NOTE] = &note,
        [PK_RECORD_SOURCE] = &source,
        [PK_RECORD_PROPERTY] = &property,
        [PK_RECORD_COMMAND] = &command,
        [PK_RECORD_EVENT] = &event,
        [PK_RECORD_METRIC] = &metric,
        [PK_RECORD_MODULE] = &module,
        [PK_RECORD_NAMES] = &names,
        [PK_RECORD_COUNT] = &count,
        [PK_RECORD_MAPPING] = &mapping,
        [PK_RECORD_LOSS] = &loss,
        [PK_RECORD_EDGE] = &edge,
        [PK_RECORD_SPAN] = &bare,
        [PK_RECORD_RAW_SAMPLE] = &sample,
        [PK_RECORD_FRAME] = &frame,
        [PK_RECORD_CUSTOM] = &custom,
        [PK_CHUNK_CONTEXT] = &context,
        [PK_CHUNK_DERIVED_SAMPLE] = &derived_sample,
    };
    return kind < PK_COUNT_OF(layouts) ? layouts[kind] : NULL;
}
