#include "code.h"

#define PAGE_MASK UINT64_C(0xfff)

/*
 * A profile merges many processes, so runtime addresses mean nothing in it. Each mapping gets a
 * slot of this size instead, in which the low bits are the link-time address.
 */
#define SLOT_SIZE (UINT64_C(1) << 40)

typedef struct segment_key {
    uint64_t module;
    uint64_t bias; /* address - offset, which differs between a file's segments */
} segment_key;

typedef struct segment {
    segment_key key;
    uint64_t lowest; /* link-time addresses */
    uint64_t highest;
    uint32_t slot;
    bool has_lines;
} segment;

/* In pprof the source file belongs to the function, not to the line. */
typedef struct PK_UNPADDED function_key {
    const char *file;
    uint64_t function;
} function_key;

typedef struct code_writer {
    pprof_writer *writer;
    const pk_report *report;
    PK_TABLE(segment) segments;
    PK_TABLE(struct { function_key key; }) functions;
    PK_VECTOR(pprof_line) lines;
    PK_VECTOR(pprof_line *) line_pointers;
} code_writer;

static segment_key segment_of(const pk_frame *frame)
{
    return (segment_key){frame->module, frame->address - frame->offset};
}

static bool is_mapped(const pk_report *report, const pk_frame *frame)
{
    uint32_t kind = pk_report_module(report, frame->module)->identity.kind;
    return kind != PK_MODULE_UNMAPPED && kind != PK_MODULE_MARKER;
}

static void cover_frame(code_writer *code, const pk_frame *frame)
{
    bool added;
    segment_key key = segment_of(frame);
    segment *covering = pk_table_put(&code->segments, &key, &added);
    covering->lowest = added ? frame->address : PK_MIN(covering->lowest, frame->address);
    covering->highest = PK_MAX(covering->highest, frame->address);
    covering->has_lines |= pk_frame_line(code->report, frame, 0)->file != NULL;
}

static bool is_program(const pk_module *module)
{
    return module->identity.kind == PK_MODULE_FILE && !strstr(module->name, ".so");
}

/* The addresses of the kernel and of JIT code are apart from all others as they are. */
static uint64_t slot_base(const segment *mapped)
{
    return mapped->highest < SLOT_SIZE ? mapped->slot * SLOT_SIZE : 0;
}

static void write_mapping(code_writer *code, const segment *mapped)
{
    const pk_module_identity *identity =
        &pk_report_module(code->report, mapped->key.module)->identity;
    uint64_t lowest_offset = mapped->lowest - mapped->key.bias;
    pprof_mapping mapping = PPROF_INIT(MAPPING);
    mapping.id = mapped->slot + 1;
    mapping.file_offset = lowest_offset & ~PAGE_MASK;
    mapping.memory_start = slot_base(mapped) + mapped->lowest - (lowest_offset & PAGE_MASK);
    mapping.memory_limit = slot_base(mapped) + (mapped->highest | PAGE_MASK) + 1;
    mapping.filename = writer_text(code->writer, identity->path);
    mapping.build_id =
        writer_text(code->writer, pk_hex(identity->build_id, identity->build_id_size).text);
    /* Without this pprof would look for the file, and put its own names in place of ours. */
    mapping.has_functions = true;
    mapping.has_filenames = mapping.has_line_numbers = mapped->has_lines;
    mapping.has_inline_frames = mapped->has_lines;
    WRITER_ADD_ONE(code->writer, mapping, &mapping);
}

/* The program with the most weight of its own, or PK_NONE. */
static uint32_t main_program(const pk_report *report)
{
    PK_AUTO_FREE uint64_t *weights = pk_allocate(report->modules.count, sizeof *weights);
    PK_EACH_ROW (pk_weight, weight, report->weights)
        if (weight->event == report->main_event)
            weights[pk_report_frame(report, pk_report_node(report, weight->stack)->frame)
                        ->module] += weight->weight;
    uint32_t best = PK_NONE;
    for (uint32_t id = 0; id < report->modules.count; id++)
        if (is_program(pk_report_module(report, id)) &&
            (best == PK_NONE || weights[id] > weights[best]))
            best = id;
    return best;
}

/* pprof takes the first mapping for the main program. */
static void write_mappings(code_writer *code)
{
    uint32_t program = main_program(code->report);
    uint32_t slot = 0;
    for (int others = 0; others <= 1; others++) {
        PK_EACH (mapped, &code->segments) {
            if ((mapped->key.module != program) != others)
                continue;
            mapped->slot = slot++;
            write_mapping(code, mapped);
        }
    }
}

static void write_function(pprof_writer *writer, uint64_t id, const pk_function *source,
                           const char *file)
{
    pprof_function function = PPROF_INIT(FUNCTION);
    function.id = id;
    function.name = writer_text(writer, source->name);
    function.filename = writer_text(writer, file);
    function.start_line = source->start_line;
    /* If the two names are equal, pprof cuts whatever is in brackets out of them. */
    if (strcmp(source->name, source->linkage_name) != 0 || !strpbrk(source->name, "<("))
        function.system_name = writer_text(writer, source->linkage_name);
    WRITER_ADD_ONE(writer, function, &function);
}

static uint64_t function_id(code_writer *code, const pk_line *line)
{
    bool added;
    function_key key = {line->file, line->function};
    uint64_t id = pk_table_intern(&code->functions, &key, &added) + 1;
    if (added)
        write_function(code->writer, id, pk_report_function(code->report, line->function),
                       line->file);
    return id;
}

static void write_location(code_writer *code, uint64_t id, uint32_t index)
{
    const pk_frame *frame = pk_report_frame(code->report, index);
    pk_reserve(&code->lines, frame->line_count);
    pk_reserve(&code->line_pointers, frame->line_count);
    for (uint32_t depth = 0; depth < frame->line_count; depth++) {
        const pk_line *source = pk_frame_line(code->report, frame, depth);
        pprof_line *line = code->line_pointers.rows[depth] = &code->lines.rows[depth];
        *line = (pprof_line)PPROF_INIT(LINE);
        line->function_id = function_id(code, source);
        line->line = source->line;
    }

    segment_key key = segment_of(frame);
    const segment *mapped = pk_table_find(&code->segments, &key);
    pprof_location location = PPROF_INIT(LOCATION);
    location.id = id;
    location.mapping_id = mapped ? mapped->slot + 1 : 0;
    uint32_t kind = pk_report_module(code->report, frame->module)->identity.kind;
    if (kind != PK_MODULE_MARKER && kind != PK_MODULE_SYMBOLIC)
        location.address = frame->address + (mapped ? slot_base(mapped) : 0);
    location.n_line = frame->line_count;
    location.line = code->line_pointers.rows;
    WRITER_ADD_ONE(code->writer, location, &location);
}

static void write_location_of_counts(code_writer *code, uint64_t id)
{
    pprof_line line = PPROF_INIT(LINE);
    function_key key = {NULL, PK_NONE};
    line.function_id = pk_table_intern(&code->functions, &key, NULL) + 1;
    pk_function marker = {.name = "[no stack]", .linkage_name = "[no stack]"};
    write_function(code->writer, line.function_id, &marker, NULL);

    pprof_location location = PPROF_INIT(LOCATION);
    location.id = id;
    location.n_line = 1;
    location.line = (pprof_line *[]){&line};
    WRITER_ADD_ONE(code->writer, location, &location);
}

void write_code(pprof_writer *writer, const pk_report *report, const location_table *locations)
{
    code_writer code = {.writer = writer, .report = report};
    PK_EACH (location, locations)
        if (location->key != PK_NONE && is_mapped(report, pk_report_frame(report, location->key)))
            cover_frame(&code, pk_report_frame(report, location->key));
    write_mappings(&code);
    for (uint32_t i = 0; i < locations->count; i++) {
        if (locations->rows[i].key == PK_NONE)
            write_location_of_counts(&code, i + 1);
        else
            write_location(&code, i + 1, locations->rows[i].key);
    }

    pk_table_clear(&code.segments);
    pk_table_clear(&code.functions);
    pk_vector_clear(&code.lines);
    pk_vector_clear(&code.line_pointers);
}
