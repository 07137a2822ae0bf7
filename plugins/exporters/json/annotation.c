#include "sections.h"

#include "export/ratio.h"

static void put_figures(struct writer *writer, cJSON *object, const struct listing_row *row)
{
    const pk_report *report = writer->report;
    put_cells(report, object, row->cells);
    cJSON *metrics =
        row->cells && report->metrics.count ? cJSON_AddArrayToObject(object, "metrics") : NULL;
    for (uint32_t i = 0; metrics && i < report->metrics.count; i++) {
        pk_ratio ratio = ratio_of_cells(report, PK_ROW(pk_metric, report->metrics, i), row->cells);
        cJSON_AddItemToArray(metrics, json_ratio(&ratio));
    }
    if (row->taken) {
        put(object, "taken", json_integer(row->taken));
        put(object, "mispredicted", json_integer(row->mispredicted));
    }
}

static cJSON *json_row(struct writer *writer, const struct listing *listing,
                       const struct listing_row *row)
{
    static const char *const kinds[] = {
        [ROW_INSTRUCTION] = "instruction", [ROW_SOURCE] = "source", [ROW_INLINED] = "inlined"};
    cJSON *object = cJSON_CreateObject();
    put_text(writer, object, "kind", kinds[row->kind]);
    if (row->kind == ROW_INSTRUCTION)
        put(object, "addr", json_address(row->address));
    put(object, "text", json_text(writer, row->text));
    put(object, "file", json_text(writer, row->file));
    put(object, "line", row->line ? json_integer(row->line) : cJSON_CreateNull());
    put_text(writer, object, "func", row->function);
    put_text(writer, object, "callee", row->callee);
    if (row->target)
        put(object, "target", json_address(row->target));
    if (row->kind == ROW_INSTRUCTION || !listing->has_instructions)
        put_figures(writer, object, row);
    return object;
}

void write_annotations(struct writer *writer, const listing_set *set)
{
    begin_rows(writer, "annotations");
    PK_EACH (listing, &set->listings) {
        cJSON *object = cJSON_CreateObject();
        put_text(writer, object, "func", listing->function->name);
        put_text(writer, object, "dso",
                 pk_report_module(writer->report, listing->frame->module)->identity.path);
        put_cells(writer->report, object, listing->totals);
        put(object, "problem", json_text(writer, listing->problem));
        cJSON *newer = cJSON_AddArrayToObject(object, "newer_files");
        PK_EACH (file, &listing->newer_files)
            cJSON_AddItemToArray(newer, json_text(writer, *file));
        int loop[] = {(int)listing->loop_first, (int)listing->loop_past};
        put(object, "loop",
            listing->loop_past ? cJSON_CreateIntArray(loop, PK_COUNT_OF(loop))
                               : cJSON_CreateNull());
        cJSON *rows = cJSON_AddArrayToObject(object, "rows");
        PK_EACH (row, &listing->rows)
            cJSON_AddItemToArray(rows, json_row(writer, listing, row));
        write_row(writer, object);
    }
    end_rows(writer);
}
