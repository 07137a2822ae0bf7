#include "stacks.h"

#include "base/text.h"
#include "packet.h"

#define INTERN(field, row, out)                     \
    do {                                            \
        MESSAGE(InternedData, INTERNED_DATA, data); \
        data.n_##field = 1;                         \
        data.field = &(__typeof__(&(row))){&(row)}; \
        MESSAGE(TracePacket, TRACE_PACKET, packet); \
        packet.interned_data = &data;               \
        packet_add(&packet, out);                   \
    } while (0)

static bool is_new(pk_bytes *known, uint32_t index)
{
    pk_fill(known, index + 1);
    bool had_it = known->rows[index];
    known->rows[index] = true;
    return !had_it;
}

static uint64_t intern_text(struct stacks *stacks, pk_pool *pool, const char *text, pk_bytes *out)
{
    PK_AUTO_VECTOR pk_scratch scratch = {0};
    text = pk_text_printable(text, &scratch);
    uint32_t count = pool->texts.count;
    MESSAGE(InternedString, INTERNED_STRING, string);
    SET(string, iid, pk_pool_number(pool, text, strlen(text)) + 1);
    if (count == pool->texts.count)
        return string.iid;
    SET(string, str, ((ProtobufCBinaryData){strlen(text), (uint8_t *)text}));
    if (pool == &stacks->names)
        INTERN(function_names, string, out);
    else
        INTERN(mapping_paths, string, out);
    return string.iid;
}

static void intern_module(struct stacks *stacks, uint32_t index, pk_bytes *out)
{
    const pk_module_identity *identity = &pk_report_module(stacks->report, index)->identity;
    MESSAGE(InternedString, INTERNED_STRING, build_id);
    SET(build_id, iid, index + 1);
    SET(build_id, str,
        ((ProtobufCBinaryData){identity->build_id_size, (uint8_t *)identity->build_id}));
    INTERN(build_ids, build_id, out);

    PK_AUTO_VECTOR pk_numbers parts = {0};
    PK_AUTO_FREE char *path = pk_strdup(identity->path);
    for (char *rest, *part = strtok_r(path, "/", &rest); part; part = strtok_r(NULL, "/", &rest))
        pk_push(&parts, intern_text(stacks, &stacks->paths, part, out));
    MESSAGE(Mapping, MAPPING, mapping);
    SET(mapping, iid, index + 1);
    SET(mapping, build_id, build_id.iid);
    mapping.n_path_string_ids = parts.count;
    mapping.path_string_ids = parts.rows;
    INTERN(mappings, mapping, out);
}

static uint64_t intern_frame(struct stacks *stacks, const pk_walk *walk, pk_bytes *out)
{
    pk_array lines = stacks->report->lines;
    uint32_t line =
        (uint32_t)(((const char *)walk->line - (const char *)lines.rows) / lines.stride);
    if (!is_new(&stacks->has_line, line))
        return line + 1;
    if (is_new(&stacks->has_module, walk->frame->module))
        intern_module(stacks, walk->frame->module, out);
    MESSAGE(Frame, FRAME, frame);
    SET(frame, iid, line + 1);
    SET(frame, function_name_id, intern_text(stacks, &stacks->names, walk->function->name, out));
    SET(frame, mapping_id, walk->frame->module + 1);
    SET(frame, rel_pc, walk->frame->address);
    INTERN(frames, frame, out);
    return line + 1;
}

uint64_t stacks_intern(struct stacks *stacks, uint32_t stack, pk_bytes *out)
{
    if (!is_new(&stacks->has_node, stack))
        return stack + 1;
    MESSAGE(Callstack, CALLSTACK, callstack);
    size_t left = callstack.n_frame_ids = pk_stack_functions(stacks->report, stack, NULL, 0);
    PK_AUTO_FREE uint64_t *frames = callstack.frame_ids = pk_allocate(left, sizeof *frames);
    for (pk_walk walk = pk_walk_start(stacks->report, stack); pk_walk_next(&walk);)
        frames[--left] = intern_frame(stacks, &walk, out);
    SET(callstack, iid, stack + 1);
    INTERN(callstacks, callstack, out);
    return stack + 1;
}

void stacks_deinit(struct stacks *stacks)
{
    pk_pool_clear(&stacks->names);
    pk_pool_clear(&stacks->paths);
    pk_vector_clear(&stacks->has_module);
    pk_vector_clear(&stacks->has_line);
    pk_vector_clear(&stacks->has_node);
}
