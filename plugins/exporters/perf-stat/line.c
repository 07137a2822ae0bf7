#include "line.h"

#include "base/text.h"
#include "export/json.h"

#include <inttypes.h>
#include <math.h>
#include <profkit/name.h>

static const char *unit_of(const pk_event *event)
{
    return !strcmp(event->unit, "ns") ? "msec" : !strcmp(event->unit, "count") ? "" : event->unit;
}

static pk_short_text value_of(const struct line *line, bool is_json)
{
    if (line->count->status == PK_NOT_SUPPORTED)
        return (pk_short_text){"<not supported>"};
    if (line->count->status)
        return (pk_short_text){"<not counted>"};
    double scale = line->event->scale / (strcmp(line->event->unit, "ns") == 0 ? 1e6 : 1);
    pk_short_text value;
    if (scale == 1)
        snprintf(value.text, sizeof value.text, "%" PRIu64 "%s", line->count->value,
                 is_json ? ".000000" : "");
    else
        snprintf(value.text, sizeof value.text, "%.*f", is_json ? 6 : 2,
                 (double)line->count->value * scale);
    return value;
}

/* perf gives the standard error of the mean, and not the spread of single runs. */
static double error_percent(const pk_count *count, uint32_t runs)
{
    return count->value ? 100 * count->spread / sqrt(runs) / (double)count->value : 0;
}

static double running_percent(const pk_count *count)
{
    return count->enabled ? 100 * (double)count->running / (double)count->enabled : 100;
}

/* NULL if the row is not of one thread or process. */
static char *task_of(const pk_counter_row *row)
{
    int32_t id = row->tid >= 0 ? row->tid : row->pid;
    return id >= 0 ? pk_format("%s-%d", row->comm ?: "", id) : NULL;
}

static void write_columns(const struct layout *layout, const struct line *line)
{
    FILE *stream = layout->stream;
    const char *gap = layout->separator;
    if (line->row->flags & PK_COUNT_INTERVAL)
        fprintf(stream, "%16.9f%s", (double)line->row->end / 1e9, gap);
    else if (layout->has_times)
        fprintf(stream, "%16s%s", "summary", gap);
    PK_AUTO_FREE char *task = task_of(line->row);
    if (task) {
        pk_write_name(stream, task, strlen(gap) == 1 ? gap : "");
        fputs(gap, stream);
    }
    if (line->row->cpu >= 0)
        fprintf(stream, "CPU%d%s", line->row->cpu, gap);

    if (line->event) {
        fprintf(stream, "%s%s%s%s", value_of(line, false).text, gap, unit_of(line->event), gap);
        pk_write_name(stream, line->event->name, "");
        if (layout->runs > 1)
            fprintf(stream, "%s%.2f%%", gap, error_percent(line->count, layout->runs));
        fprintf(stream, "%s%" PRIu64 "%s%.2f%s", gap, line->count->running, gap,
                running_percent(line->count), gap);
    } else {
        for (int column = 0; column < 5 + (layout->runs > 1); column++)
            fputs(gap, stream);
    }
    if (line->metric_unit)
        fprintf(stream, "%.3f", line->metric);
    fputs(gap, stream);
    pk_write_name(stream, line->metric_unit ?: "", "");
    putc('\n', stream);
}

static void write_member(FILE *stream, const char *name, const char *text, const char *after)
{
    fprintf(stream, "\"%s\" : ", name);
    export_json_text(stream, text);
    fputs(after, stream);
}

static void write_json(const struct layout *layout, const struct line *line)
{
    FILE *stream = layout->stream;
    putc('{', stream);
    if (line->row->flags & PK_COUNT_INTERVAL)
        fprintf(stream, "\"interval\" : %.9f, ", (double)line->row->end / 1e9);
    PK_AUTO_FREE char *task = task_of(line->row);
    if (task)
        write_member(stream, "thread", task, ", ");
    if (line->row->cpu >= 0)
        fprintf(stream, "\"cpu\" : \"%d\", ", line->row->cpu);
    if (line->event) {
        write_member(stream, "counter-value", value_of(line, true).text, ", ");
        write_member(stream, "unit", unit_of(line->event), ", ");
        write_member(stream, "event", line->event->name, ", ");
        if (layout->runs > 1)
            fprintf(stream, "\"variance\" : %.2f, ", error_percent(line->count, layout->runs));
        fprintf(stream, "\"event-runtime\" : %" PRIu64 ", \"pcnt-running\" : %.2f, ",
                line->count->running, running_percent(line->count));
    }
    fprintf(stream, "\"metric-value\" : %f, ", line->metric);
    write_member(stream, "metric-unit", line->metric_unit ?: "", "}\n");
}

void line_write(const struct layout *layout, const struct line *line)
{
    (layout->separator ? write_columns : write_json)(layout, line);
}
