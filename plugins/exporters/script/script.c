/* Exporter `script`: every sample in order of time, in the layout of `perf script`. */
#include "fields.h"
#include "header.h"

#include "base/system.h"
#include "base/text.h"
#include "export/frame_texts.h"
#include "export/replay.h"

#include <inttypes.h>
#include <profkit/plugin.h>

struct script {
    const pk_host *host;
    uint32_t fields;
    bool in_nanoseconds;
    bool from_start;
    uint32_t depth;

    const pk_report *report;
    bool shows_stacks; /* otherwise a sample is one line, with its leaf */
    int event_width;
    struct frame_texts frames;
    pk_scratch name;
};

static void write_function(const struct script *script, const pk_frame *frame, const pk_line *line,
                           FILE *stream)
{
    const pk_function *function = pk_report_function(script->report, line->function);
    const pk_function *outermost = pk_frame_function(script->report, frame);
    const pk_module_identity *module = &pk_report_module(script->report, frame->module)->identity;
    bool has_address = module->kind != PK_MODULE_MARKER && module->kind != PK_MODULE_SYMBOLIC;
    uint64_t address = has_address ? frame->address + (frame->flags & PK_FRAME_CALLER ? 1 : 0) : 0;
    if (script->fields & FIELD_IP)
        fprintf(stream, "%s%16" PRIx64, script->shows_stacks ? "" : " ", address);
    if (script->fields & FIELD_SYM) {
        putc(' ', stream);
        pk_write_name(stream, function->name, "");
        if (script->fields & FIELD_SYMOFF && has_address && address >= outermost->start &&
            outermost->start)
            fprintf(stream, "+0x%" PRIx64, address - outermost->start);
    }
    if (script->fields & FIELD_DSO) {
        fputs(" (", stream);
        /* Parsers take the last pair of brackets in a line for the module. */
        pk_write_name(stream,
                      function != outermost              ? "inlined"
                      : module->kind == PK_MODULE_MARKER ? "[unknown]"
                                                         : module->path,
                      "()");
        putc(')', stream);
    }
    if (script->fields & FIELD_SRCLINE && line->file) {
        fputs("\n  ", stream);
        pk_write_name(stream, pk_base_name(line->file), "");
        fprintf(stream, ":%u", line->line);
    }
}

static void write_frame(const void *context, const pk_frame *frame, FILE *stream)
{
    const struct script *script = context;
    if (!script->shows_stacks) {
        write_function(script, frame, pk_frame_line(script->report, frame, frame->line_count - 1),
                       stream);
        return;
    }
    for (uint32_t depth = 0; depth < frame->line_count; depth++) {
        putc('\t', stream);
        write_function(script, frame, pk_frame_line(script->report, frame, depth), stream);
        putc('\n', stream);
    }
}

/* Headings are most of the work, and printf would take several times as long over them. */
static void add_text(pk_bytes *out, int width, const char *text, const char *after)
{
    size_t length = strlen(text), padding = (size_t)PK_MAX(width - (int)length, 0);
    memset(pk_extend(out, padding), ' ', padding);
    pk_append(out, text, length);
    pk_append(out, after, strlen(after));
}

/* With at least `digits` digits. */
static void add_number(pk_bytes *out, int width, int digits, uint64_t number, const char *after)
{
    char text[24] = {0}, *first = text + sizeof text - 1;
    for (; number || digits > 0; number /= 10, digits--)
        *--first = (char)('0' + number % 10);
    add_text(out, width, first, after);
}

static void add_thread(struct script *script, const pk_thread *thread, pk_bytes *out)
{
    if (script->fields & FIELD_COMM) {
        const char *name =
            pk_text_printable(*thread->comm ? thread->comm : "[unknown]", &script->name);
        /* Parsers take a line that begins with a space for a frame, and one with # for a comment.
         */
        if (*name == ' ' || *name == '#')
            add_text(out, 0, *name++ == ' ' ? "\\x20" : "\\x23", "");
        add_text(out, script->shows_stacks ? 0 : 16, name, " ");
    }
    /* Parsers take only digits, so an unknown id is 0. */
    uint32_t pid = PK_MAX(thread->pid, 0), tid = PK_MAX(thread->tid, 0);
    if (script->fields & FIELD_PID && script->fields & FIELD_TID) {
        add_number(out, 5, 1, pid, "/");
        uint32_t start = out->count;
        add_number(out, 0, 1, tid, "");
        add_text(out, 5 - (int)(out->count - start), "", " ");
    } else if (script->fields & (FIELD_PID | FIELD_TID)) {
        add_number(out, 5, 1, script->fields & FIELD_PID ? pid : tid, " ");
    }
}

static void add_labels(struct script *script, pk_array labels, pk_bytes *out)
{
    PK_EACH_ROW (pk_label, label, labels) {
        add_text(out, 0, pk_text_printable(label->key, &script->name), "=");
        add_text(out, 0, pk_text_printable(label->value, &script->name), " ");
    }
}

static void add_heading(struct script *script, const pk_replayed_sample *sample, pk_bytes *out)
{
    add_thread(script, pk_report_thread(script->report, sample->thread), out);
    if (script->fields & FIELD_CPU && sample->cpu >= 0) {
        pk_push(out, '[');
        add_number(out, 0, 3, (uint32_t)sample->cpu, "] ");
    }
    if (script->fields & FIELD_TIME) {
        uint64_t time = script->from_start ? replay_time(script->report, sample) : sample->time;
        add_number(out, 5, 1, time / PK_SECOND, ".");
        add_number(out, 0, script->in_nanoseconds ? 9 : 6,
                   time % PK_SECOND / (script->in_nanoseconds ? 1 : 1000), ": ");
    }
    if (script->fields & FIELD_PERIOD)
        add_number(out, 10, 1, sample->weight, " ");
    if (script->fields & FIELD_EVENT)
        add_text(
            out, script->event_width,
            pk_text_printable(pk_report_event(script->report, sample->event)->name, &script->name),
            ": ");
    if (script->fields & FIELD_TRACE)
        add_labels(script, pk_report_thread(script->report, sample->thread)->labels, out);
    if (script->shows_stacks)
        pk_push(out, '\n');
}

static void add_sample(void *context, const pk_replayed_sample *sample, pk_bytes *out)
{
    struct script *script = context;
    if (!replay_takes(script->report, sample->event))
        return;
    add_heading(script, sample, out);
    frame_texts_add_stack(&script->frames, sample->stack, script->depth, out);
    pk_push(out, '\n');
}

static void choose_layout(struct script *script)
{
    const pk_report *report = script->report;
    bool has_callers = false;
    PK_EACH_ROW (pk_node, node, report->nodes)
        has_callers |= node->parent != PK_NONE;
    bool has_frames = script->fields & FIELDS_OF_FRAMES;
    /* A filter must not change the layout. */
    script->shows_stacks = has_frames && (has_callers || report->view->flags & PK_VIEW_FILTERED) &&
                           !pk_option_integer(script->host, "hide-call-graph");
    script->depth =
        script->shows_stacks ? (uint32_t)pk_option_integer(script->host, "max-stack") : has_frames;
    PK_EACH_ROW (uint32_t, event, report->shown_events)
        if (replay_takes(report, *event))
            script->event_width =
                PK_MAX(script->event_width, (int)strlen(pk_report_event(report, *event)->name));
}

static pk_error *export_report(void *self, const pk_report *report)
{
    struct script *script = self;
    const pk_host *host = script->host;
    bool has_samples = !pk_option_integer(host, "header-only");
    pk_error *error = has_samples ? replay_check_times(report) : NULL;
    if (error)
        return error;
    if (!has_samples || pk_option_integer(host, "header"))
        header_write(report, host->output(host)->stream);
    if (!has_samples)
        return NULL;
    replay_warn_of_flaws(host, report);
    script->report = report;
    script->frames =
        (struct frame_texts){.report = report, .write = write_frame, .context = script};
    choose_layout(script);
    return replay_write(host, add_sample, script);
}

static pk_error *create(const pk_host *host, void **self)
{
    uint32_t fields;
    pk_error *error = fields_parse(pk_option_list(host, "fields"), &fields);
    if (error)
        return error;
    struct script *script = *self = PK_NEW(struct script);
    *script = (struct script){.host = host,
                              .fields = fields,
                              .in_nanoseconds = pk_option_integer(host, "ns"),
                              .from_start = pk_option_integer(host, "reltime")};
    return NULL;
}

static void destroy(void *self)
{
    struct script *script = self;
    frame_texts_deinit(&script->frames);
    pk_vector_clear(&script->name);
    free(script);
}

/* clang-format off */
static const pk_option OPTIONS[] = {
    {.name = "fields", .type = PK_OPTION_LIST, .letter = 'F',
     .help = "Print these of comm, pid, tid, cpu, time, period, event, ip, sym, symoff, dso, "
             "srcline and trace; +NAME and -NAME change the default"},
    {.name = "reltime", .type = PK_OPTION_BOOL,
     .help = "Count time from the start of the recording, as --time does"},
    {.name = "ns", .type = PK_OPTION_BOOL, .help = "Print times to the nanosecond"},
    {.name = "hide-call-graph", .type = PK_OPTION_BOOL, .letter = 'G',
     .help = "Print each sample on one line, without its callers"},
    {.name = "max-stack", .type = PK_OPTION_INTEGER, .default_value = "65536", .minimum = 1,
     .maximum = INT32_MAX, .help = "Print only this many frames of a stack, from its leaf"},
    {.name = "header", .type = PK_OPTION_BOOL,
     .help = "Begin with comments on each recording's machine, command and events"},
    {.name = "header-only", .type = PK_OPTION_BOOL, .help = "Print only those comments"},
};
/* clang-format on */

static const pk_exporter EXPORTER = {
    .size = sizeof(pk_exporter),
    .flags =
        PK_EXPORTER_NO_ITEMS | PK_EXPORTER_REPLAY | PK_EXPORTER_LABELS | PK_EXPORTER_MAY_BE_CUT,
    .suffix = ".script",
    .report = export_report,
};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_EXPORTER,
    .name = "script",
    .summary = "Every sample in order of time, in the layout of perf script",
    .options = PK_ARRAY(OPTIONS),
    .create = create,
    .destroy = destroy,
    .exporter = &EXPORTER,
};
