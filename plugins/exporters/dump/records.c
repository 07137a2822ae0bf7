/* The fields of each kind of record. */
#include "dump.h"

#include <inttypes.h>

#define PAYLOAD_BYTES_PER_LINE 32

static void print_event_name(dump *self, uint32_t event)
{
    dump_text(self, "event", event < self->events.count ? self->events.rows[event].name : NULL);
}

static void print_flag(dump *self, const pk_record *record, uint32_t flag, const char *word)
{
    if (record->flags & flag)
        fprintf(self->out, " %s", word);
}

static void print_identity(dump *self, const pk_module_identity *identity)
{
    if (identity->build_id_size)
        dump_text(self, "build-id", pk_hex(identity->build_id, identity->build_id_size).text);
    if (identity->inode)
        fprintf(self->out, " inode %" PRIu64, identity->inode);
    dump_text(self, "path", identity->path);
}

static void print_source(dump *self, const pk_record *record)
{
    dump_text(self, "", ((const pk_source_record *)record)->name);
    print_flag(self, record, PK_SOURCE_LIVE, "live");
}

static void print_property(dump *self, const pk_record *record)
{
    const pk_property_record *property = (const pk_property_record *)record;
    print_flag(self, record, PK_PROPERTY_LABEL, "label");
    dump_text(self, "", property->key);
    dump_text(self, "=", property->value);
}

static void print_command(dump *self, const pk_record *record)
{
    PK_EACH_ROW (const char *, argument, ((const pk_command_record *)record)->arguments)
        dump_text(self, "", *argument);
}

static void print_event(dump *self, const pk_record *record)
{
    const pk_event_record *event = (const pk_event_record *)record;
    dump_text(self, "", event->name);
    dump_text(self, "unit", event->unit);
    dump_text(self, "source", event->source);
    print_flag(self, record, PK_EVENT_COUNTED, "counted");
    print_flag(self, record, PK_EVENT_SIMULATED, "simulated");
    print_flag(self, record, PK_EVENT_APPROXIMATE, "approximate");
    print_flag(self, record, PK_EVENT_SWITCH_OUT, "switch-out");
    if (record->origin.count && event->event < self->events.count)
        dump_attr(self, &self->events.rows[event->event].attr);
}

static void print_metric(dump *self, const pk_record *record)
{
    const pk_metric_record *metric = (const pk_metric_record *)record;
    dump_text(self, "", metric->name);
    fprintf(self->out, " = %g", metric->scale);
    dump_text(self, "*", metric->numerator);
    dump_text(self, "/", metric->denominator ? metric->denominator : "time");
}

static void print_module(dump *self, const pk_record *record)
{
    const pk_module_record *module = (const pk_module_record *)record;
    fprintf(self->out, " image %u bytes", module->image.count);
    print_identity(self, &module->identity);
}

static void print_chain(dump *self, pk_array symbols)
{
    PK_EACH_ROW (pk_symbol, symbol, symbols) {
        dump_text(self, symbol == symbols.rows ? "" : "inlined in", symbol->name);
        dump_text(self, "at", symbol->file);
        if (symbol->line)
            fprintf(self->out, ":%u", symbol->line);
    }
}

static void print_frame(dump *self, const pk_record *record)
{
    const pk_frame_record *frame = (const pk_frame_record *)record;
    fprintf(self->out, " %u offset 0x%" PRIx64, frame->frame, frame->offset);
    print_chain(self, frame->symbols);
    print_identity(self, &frame->identity);
}

static void print_names(dump *self, const pk_record *record)
{
    const pk_names_record *names = (const pk_names_record *)record;
    print_identity(self, &names->identity);
    PK_EACH_ROW (pk_named_range, range, names->ranges) {
        fprintf(self->out, "\n  offset 0x%" PRIx64 " length %" PRIu64, range->offset,
                range->length);
        print_chain(self, range->symbols);
    }
}

static void print_count(dump *self, const pk_record *record)
{
    const pk_count_record *count = (const pk_count_record *)record;
    print_event_name(self, count->event);
    fprintf(self->out, " value %" PRIu64 " raw %" PRIu64 " enabled %" PRIu64 " running %" PRIu64,
            count->value, count->raw, count->enabled, count->running);
    if (record->flags & PK_COUNT_INTERVAL)
        fprintf(self->out, " from %" PRIu64 " to %" PRIu64, count->begin, count->end);
}

static void print_span(dump *self, const pk_record *record)
{
    fputs(record->flags & PK_SPAN_END ? " end" : " begin", self->out);
}

static void print_mapping(dump *self, const pk_record *record)
{
    const pk_mapping_record *mapping = (const pk_mapping_record *)record;
    fprintf(self->out, " start 0x%" PRIx64 " length 0x%" PRIx64 " offset 0x%" PRIx64,
            mapping->start, mapping->length, mapping->offset);
    print_identity(self, &mapping->identity);
}

static void print_thread_name(dump *self, const pk_record *record)
{
    print_flag(self, record, PK_THREAD_EXEC, "exec");
    dump_text(self, "name", ((const pk_thread_name_record *)record)->name);
}

static void print_fork(dump *self, const pk_record *record)
{
    const pk_fork_record *fork = (const pk_fork_record *)record;
    fprintf(self->out, " parent-pid %d parent-tid %d", fork->parent_pid, fork->parent_tid);
    print_flag(self, record, PK_FORK_EXISTING, "existing");
}

static void print_switch(dump *self, const pk_record *record)
{
    fputs(record->flags & PK_SWITCH_OUT ? " out" : " in", self->out);
    print_flag(self, record, PK_SWITCH_PREEMPTED, "preempted");
}

static void print_loss(dump *self, const pk_record *record)
{
    const pk_loss_record *loss = (const pk_loss_record *)record;
    print_event_name(self, loss->event);
    fprintf(self->out, " lost %" PRIu64, loss->lost);
}

static void print_throttle(dump *self, const pk_record *record)
{
    print_event_name(self, ((const pk_throttle_record *)record)->event);
}

void dump_stack_copy(dump *self, pk_array registers, pk_array copy)
{
    dump_words(self, "registers", registers);
    if (copy.count)
        fprintf(self->out, "\n  stack copy %u bytes", copy.count);
}

static void print_bytes(dump *self, const char *label, pk_array bytes)
{
    for (uint32_t at = 0; at < bytes.count; at += PAYLOAD_BYTES_PER_LINE)
        fprintf(
            self->out, "\n  %-10s %s", at ? "" : label,
            pk_hex(pk_array_row(bytes, at), PK_MIN(bytes.count - at, PAYLOAD_BYTES_PER_LINE)).text);
}

static void print_custom(dump *self, const pk_record *record)
{
    dump_text(self, "", ((const pk_custom_record *)record)->type);
    print_bytes(self, "data", ((const pk_custom_record *)record)->data);
}

static void print_frames_and_labels(dump *self, const pk_raw_sample_record *sample)
{
    /* Records come here as their collector made them, which may be an older one. */
    if (sample->header.size < offsetof(pk_raw_sample_record, labels) + sizeof sample->labels)
        return;
    PK_EACH_ROW (pk_frame_use, use, sample->symbolic_stack)
        fprintf(self->out, "%s %u", use == sample->symbolic_stack.rows ? "\n  frames    " : "",
                use->frame);
    PK_EACH_ROW (pk_label, label, sample->labels) {
        fputs("\n  label     ", self->out);
        dump_text(self, "", label->key);
        dump_text(self, "=", label->value);
    }
}

static void print_sample(dump *self, const pk_record *record)
{
    const pk_raw_sample_record *sample = (const pk_raw_sample_record *)record;
    print_event_name(self, sample->event);
    fprintf(self->out, " period %" PRIu64, sample->weight);
    if (sample->samples > 1)
        fprintf(self->out, " samples %" PRIu64, sample->samples);
    if (record->flags & PK_SAMPLE_HAS_DATA_ADDRESS)
        fprintf(self->out, " data-address 0x%" PRIx64, sample->data_address);
    if (sample->truncation != PK_STACK_WHOLE)
        fprintf(self->out, " truncated %u", sample->truncation);
    print_flag(self, record, PK_SAMPLE_JOINED, "joined");
    dump_words(self, "kernel", sample->kernel_stack);
    dump_words(self, "user", sample->user_stack);
    dump_stack_copy(self, sample->registers, sample->stack_copy);
    PK_EACH_ROW (pk_taken_branch, branch, sample->branches)
        fprintf(self->out, "\n  branch     0x%" PRIx64 " -> 0x%" PRIx64 " cycles %u%s",
                branch->from, branch->to, branch->cycles,
                branch->flags & PK_BRANCH_MISPREDICTED ? " mispredicted" : "");
    print_bytes(self, "raw", sample->payload);
    print_frames_and_labels(self, sample);
}

static void print_edge(dump *self, const pk_record *record)
{
    const pk_edge_record *edge = (const pk_edge_record *)record;
    print_event_name(self, edge->event);
    fprintf(self->out, " %s 0x%" PRIx64 " -> 0x%" PRIx64 " count %" PRIu64 " mispredicted %" PRIu64,
            record->flags & PK_EDGE_RANGE ? "range" : "branch", edge->from, edge->to, edge->count,
            edge->mispredicted);
}

static const struct {
    const char *name;
    void (*print)(dump *self, const pk_record *record);
} kinds[] = {
    [PK_RECORD_SOURCE] = {"source", print_source},
    [PK_RECORD_PROPERTY] = {"property", print_property},
    [PK_RECORD_COMMAND] = {"command", print_command},
    [PK_RECORD_EVENT] = {"event", print_event},
    [PK_RECORD_METRIC] = {"metric", print_metric},
    [PK_RECORD_MODULE] = {"module", print_module},
    [PK_RECORD_NAMES] = {"names", print_names},
    [PK_RECORD_COUNT] = {"count", print_count},
    [PK_RECORD_OPAQUE] = {"opaque", NULL},
    [PK_RECORD_FRAME] = {"frame", print_frame},
    [PK_RECORD_SPAN] = {"span", print_span},
    [PK_RECORD_MAPPING] = {"mapping", print_mapping},
    [PK_RECORD_THREAD_NAME] = {"thread-name", print_thread_name},
    [PK_RECORD_FORK] = {"fork", print_fork},
    [PK_RECORD_EXIT] = {"exit", NULL},
    [PK_RECORD_SWITCH] = {"switch", print_switch},
    [PK_RECORD_LOSS] = {"loss", print_loss},
    [PK_RECORD_THROTTLE] = {"throttle", print_throttle},
    [PK_RECORD_RAW_SAMPLE] = {"sample", print_sample},
    [PK_RECORD_EDGE] = {"edge", print_edge},
    [PK_RECORD_CUSTOM] = {"custom", print_custom},
};

const char *dump_kind_name(uint32_t kind)
{
    return kind < PK_COUNT_OF(kinds) && kinds[kind].name ? kinds[kind].name : "unknown";
}

void dump_fields(dump *self, const pk_record *record)
{
    if (record->kind < PK_COUNT_OF(kinds) && kinds[record->kind].print)
        kinds[record->kind].print(self, record);
}
