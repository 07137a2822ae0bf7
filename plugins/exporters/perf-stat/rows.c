#include "rows.h"

#include "base/text.h"

#define CPUS_UTILIZED "CPUs utilized"

/* Any other metric has its name in the place of a unit. */
static const struct {
    const char *metric;
    const char *unit;
} PERFS_UNITS[] = {
    {"cpus-utilized", CPUS_UTILIZED},
    {"frequency", "GHz"},
    {"ipc", "insn per cycle"},
    {"frontend-stall-rate", "frontend cycles idle"},
    {"backend-stall-rate", "backend cycles idle"},
    {"branch-miss-rate", "of all branches"},
    {"cache-miss-rate", "of all cache refs"},
    {"l1-dcache-load-miss-rate", "of all L1-dcache accesses"},
    {"l1-icache-load-miss-rate", "of all L1-icache accesses"},
    {"llc-load-miss-rate", "of all LL-cache accesses"},
    {"dtlb-load-miss-rate", "of all dTLB cache accesses"},
    {"itlb-load-miss-rate", "of all iTLB cache accesses"},
};

static bool is_named(const char *with_modifiers, const char *name)
{
    return strcspn(with_modifiers, ":") == strlen(name) && pk_starts_with(with_modifiers, name);
}

static const char *unit_of(const struct metric *metric)
{
    for (size_t i = 0; i < PK_COUNT_OF(PERFS_UNITS); i++)
        if (is_named(metric->name, PERFS_UNITS[i].metric))
            return PERFS_UNITS[i].unit;
    return metric->name;
}

static bool is_clock(const pk_event *event)
{
    return event->name &&
           (is_named(event->name, "task-clock") || is_named(event->name, "cpu-clock"));
}

/* 0 if it was not measured. */
static double amount(const struct definitions *defined, const pk_counter_row *row,
                     const pk_event *event)
{
    uint32_t index = (uint32_t)(event - defined->events.rows);
    const pk_count *count = index < row->counts.count ? PK_ROW(pk_count, row->counts, index) : NULL;
    return count && !count->status ? (double)count->value * event->scale : 0;
}

static double denominator_of(const struct definitions *defined, const pk_counter_row *row,
                             const char *name)
{
    if (!name)
        return (double)(row->end - row->begin);
    PK_EACH (event, &defined->events)
        if (pk_same_text(event->name, name))
            return amount(defined, row, event);
    return 0;
}

/* For an event that has no metric: how often it happened in a second of CPU time. */
static void set_rate(const struct definitions *defined, struct line *line)
{
    static const char *const units[] = {"/sec", "K/sec", "M/sec", "G/sec"};
    double count = amount(defined, line->row, line->event), cpu_time = 0;
    PK_EACH (event, &defined->events)
        if (is_clock(event) && !cpu_time)
            cpu_time = amount(defined, line->row, event);
    double elapsed = denominator_of(defined, line->row, NULL);
    if (is_clock(line->event) && elapsed) {
        line->metric = count / elapsed;
        line->metric_unit = CPUS_UTILIZED;
    } else if (!is_clock(line->event) && cpu_time) {
        size_t step = 0;
        for (line->metric = 1e9 * count / cpu_time;
             line->metric > 1000 && step + 1 < PK_COUNT_OF(units); step++)
            line->metric /= 1000;
        line->metric_unit = units[step];
    }
}

static void write_count(const struct layout *layout, const struct definitions *defined,
                        struct line line)
{
    double count = amount(defined, line.row, line.event);
    const char *name = line.event->name;
    PK_EACH (metric, &defined->metrics) {
        double below = denominator_of(defined, line.row, metric->denominator);
        if (line.count->status || !pk_same_text(metric->numerator, name) || !below)
            continue;
        line.metric = metric->scale * count / below;
        line.metric_unit = unit_of(metric);
        line_write(layout, &line);
        line.event = NULL;
    }
    if (!line.event)
        return;
    if (!line.count->status)
        set_rate(defined, &line);
    line_write(layout, &line);
}

void rows_write(const struct layout *layout, const struct definitions *defined, pk_array rows)
{
    for (uint32_t i = 0; i < defined->events.count; i++) {
        const pk_event *event = &defined->events.rows[i];
        PK_EACH_ROW (pk_counter_row, row, rows)
            if (event->flags & PK_EVENT_COUNTED && i < row->counts.count)
                write_count(layout, defined,
                            (struct line){row, event, .count = PK_ROW(pk_count, row->counts, i)});
    }
    fflush(layout->stream);
}
