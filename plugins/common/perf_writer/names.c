/* Saves what the symbolizers found, so that a report needs none of the binaries. */
#include "perf_writer/writer.h"

/* A reader holds one chunk at a time, and each repeats the texts that it needs. */
#define SYMBOLS_PER_CHUNK 8192

typedef struct name_list {
    PK_VECTOR(pk_named_range) ranges;
    PK_VECTOR(pk_symbol) symbols;
} name_list;

static int by_place(const void *first, const void *second)
{
    const pk_frame *a = *(const pk_frame *const *)first;
    const pk_frame *b = *(const pk_frame *const *)second;
    if (a->module != b->module)
        return PK_COMPARE(a->module, b->module);
    return a->offset != b->offset ? PK_COMPARE(a->offset, b->offset)
                                  : PK_COMPARE(a->code_epoch, b->code_epoch);
}

static bool is_named(const pk_report *report, const pk_frame *frame)
{
    return !(pk_frame_function(report, frame)->flags & (PK_FUNCTION_UNNAMED | PK_FUNCTION_MARKER));
}

static void add_frame(name_list *names, const pk_report *report, const pk_frame *frame)
{
    const pk_function *compiled = pk_frame_function(report, frame);
    uint32_t depth = is_named(report, frame) || compiled->length ? frame->line_count : 0;
    for (uint32_t i = 0; i < depth; i++)
        pk_push(&names->symbols, pk_line_symbol(report, pk_frame_line(report, frame, i)));
    /* Of a function without a name, the bounds alone are known. */
    if (depth && !is_named(report, frame))
        names->symbols.rows[names->symbols.count - 1].name = "";
    pk_push(&names->ranges, (pk_named_range){.offset = frame->offset,
                                             .length = 1,
                                             .address = frame->address,
                                             .code_epoch = frame->code_epoch,
                                             .symbols = {NULL, depth, sizeof(pk_symbol)}});
}

static pk_error *write_list(writer *out, const pk_module *module, name_list *names)
{
    uint32_t first = 0;
    PK_EACH (range, &names->ranges) {
        range->symbols.rows = range->symbols.count ? names->symbols.rows + first : NULL;
        first += range->symbols.count;
    }
    pk_names_record record = {.header = PK_RECORD_HEADER(pk_names_record, PK_RECORD_NAMES),
                              .identity = module->identity,
                              .ranges = PK_ARRAY_OF(&names->ranges)};
    record.header.pid = module->pid;
    write_chunk(out, &record.header);
    names->ranges.count = names->symbols.count = 0;
    return out->file.records.count > COMPRESSED_SLICE ? container_flush(&out->file) : NULL;
}

/* Names come last, and for these modules they would be taken for the last source's. */
static bool is_of_earlier_source(const pk_report *report, const pk_module *module)
{
    uint32_t kind = module->identity.kind;
    return module->source + 1 < report->sources.count &&
           (kind == PK_MODULE_ANONYMOUS ||
            (kind == PK_MODULE_KERNEL && !module->identity.build_id_size));
}

pk_error *write_names(writer *out, const pk_report *report)
{
    PK_AUTO_VECTOR PK_VECTOR(const pk_frame *) frames = {0};
    bool left_some_out = false;
    PK_EACH_ROW (pk_frame, frame, report->frames) {
        const pk_module *module = pk_report_module(report, frame->module);
        if (module->identity.kind == PK_MODULE_MARKER || frame->flags & PK_FRAME_SYMBOLIC ||
            !(is_named(report, frame) || frame->flags & PK_FRAME_HAS_ADDRESS))
            continue;
        if (is_of_earlier_source(report, module))
            left_some_out = true;
        else
            pk_push(&frames, frame);
    }
    if (left_some_out)
        pk_log(out->host, PK_LOG_WARNING,
               "the names of JIT code, and of a kernel with no build id, are saved for the last "
               "input only; save each input to a file of its own to keep them");
    pk_sort(&frames, by_place);

    name_list names = {0};
    pk_error *error = NULL;
    for (uint32_t i = 0; i < frames.count && !error; i++) {
        const pk_frame *frame = frames.rows[i];
        if (i == 0 || by_place(&frames.rows[i - 1], &frames.rows[i]) != 0)
            add_frame(&names, report, frame);
        if (i + 1 == frames.count || frames.rows[i + 1]->module != frame->module ||
            names.symbols.count + names.ranges.count >= SYMBOLS_PER_CHUNK)
            error = write_list(out, pk_report_module(report, frame->module), &names);
    }
    pk_vector_clear(&names.ranges);
    pk_vector_clear(&names.symbols);
    return error;
}
