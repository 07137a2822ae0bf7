#include "sections.h"

#include "base/table.h"

static cJSON *json_frame(struct writer *writer, const pk_frame *frame, const pk_line *line)
{
    const pk_function *function = pk_report_function(writer->report, line->function);
    bool is_code = !(function->flags & PK_FUNCTION_MARKER);
    const pk_module_identity *module = &pk_report_module(writer->report, frame->module)->identity;
    bool has_address = is_code && module->kind != PK_MODULE_SYMBOLIC;
    cJSON *object = cJSON_CreateObject();
    put_text(writer, object, "func", function->name);
    put(object, "dso", json_text(writer, is_code ? module->path : NULL));
    put(object, "addr", has_address ? json_address(frame->address) : cJSON_CreateNull());
    put(object, "file", json_text(writer, line->file));
    put(object, "line", line->line ? json_integer(line->line) : cJSON_CreateNull());
    put(object, "inlined", cJSON_CreateBool(function->flags & PK_FUNCTION_INLINED));
    put_text(writer, object, "kind",
             frame->flags & PK_FRAME_INTERPRETED ? "interpreted"
             : frame->flags & PK_FRAME_JIT       ? "jit"
             : frame->flags & PK_FRAME_SYNTHETIC ? "synthetic"
                                                 : NULL);
    if (!is_code && frame->offset)
        put_text(writer, object, "reason", truncation_name(frame->offset));
    return object;
}

static cJSON *json_thread(struct writer *writer, uint32_t index, uint32_t event)
{
    const pk_thread *thread = pk_report_thread(writer->report, index);
    cJSON *object = cJSON_CreateObject();
    put(object, "event", json_id(shown_position(writer->report, event)));
    put_text(writer, object, "comm", thread->comm);
    put(object, "pid", json_id(thread->pid));
    put(object, "tid", json_id(thread->tid));
    if (thread->labels.count)
        put(object, "labels", json_labels(writer, thread->labels));
    return object;
}

struct numbered_line {
    const pk_line *key;
    const pk_frame *frame;
};

static void write_call_stacks(struct writer *writer)
{
    const pk_report *report = writer->report;
    PK_AUTO_TABLE PK_TABLE(struct numbered_line) used = {0};
    begin_rows(writer, "stacks");
    PK_EACH_ROW (pk_weight, weight, report->weights) {
        if (shown_position(report, weight->event) < 0)
            continue;
        cJSON *object = json_thread(writer, weight->thread, weight->event);
        put(object, "samples", json_integer(weight->samples));
        put(object, "weight", json_integer(weight->weight));
        cJSON *frames = cJSON_AddArrayToObject(object, "frames");
        for (pk_walk walk = pk_walk_start(report, weight->stack); pk_walk_next(&walk);) {
            uint32_t number = pk_table_intern(&used, &walk.line, NULL);
            used.rows[number].frame = walk.frame;
            cJSON_AddItemToArray(frames, json_integer(number));
        }
        write_row(writer, object);
    }
    end_rows(writer);

    begin_rows(writer, "frames");
    PK_EACH (row, &used)
        write_row(writer, json_frame(writer, row->frame, row->key));
    end_rows(writer);
}

static cJSON *json_end(struct writer *writer, uint32_t index)
{
    const pk_frame *frame = pk_report_frame(writer->report, index);
    return json_frame(writer, frame, pk_frame_line(writer->report, frame, 0));
}

static void write_branches(struct writer *writer)
{
    begin_rows(writer, "branches");
    PK_EACH_ROW (pk_edge, edge, writer->report->branches) {
        if (shown_position(writer->report, edge->event) < 0)
            continue;
        cJSON *object = json_thread(writer, edge->thread, edge->event);
        put(object, "count", json_integer(edge->count));
        put(object, "mispredicted", json_integer(edge->mispredicted));
        put(object, "from", json_end(writer, edge->from));
        put(object, "to", json_end(writer, edge->to));
        write_row(writer, object);
    }
    end_rows(writer);
}

void write_stacks(struct writer *writer)
{
    if (writer->report->view->flags & PK_VIEW_CALL_STACK)
        write_call_stacks(writer);
    if (writer->report->view->flags & PK_VIEW_BRANCH)
        write_branches(writer);
}
