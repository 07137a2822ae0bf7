#include "bins.h"

#include "export/events.h"
#include "export/replay.h"

enum {
    MOST_BINS = 2500,
    FEWEST_BINS = 25, /* past the limit on cells, the page grows instead */
    NARROWEST = 1000
};

static uint64_t end_of(const pk_report *report, const pk_replayed_sample *sample)
{
    uint64_t time = replay_time(report, sample);
    uint64_t length = sample->flags & PK_SAMPLE_INTERVAL && sample->weight ? sample->weight : 1;
    return time + PK_MIN(length, UINT64_MAX - time);
}

static pk_error *find_extent(void *context, pk_array samples)
{
    binning *bins = context;
    PK_EACH_ROW (pk_replayed_sample, sample, samples) {
        /* A call is sampled as it ends. */
        bool is_call = pk_report_event(bins->report, sample->event)->flags & PK_EVENT_CALLS;
        uint64_t time = replay_time(bins->report, sample);
        bins->begin = PK_MIN(bins->begin, time - (is_call ? PK_MIN(time, sample->weight) : 0));
        bins->end = PK_MAX(bins->end, end_of(bins->report, sample));
    }
    return NULL;
}

static bool is_too_large(const binning *bins)
{
    return bins->cells.count > bins->cell_limit && bins->count > FEWEST_BINS;
}

static void add_to_cell(binning *bins, struct cell_key key, uint64_t samples, uint64_t weight)
{
    cell *found = pk_table_put(&bins->cells, &key, NULL);
    found->samples += samples;
    found->weight += weight;
}

static void add_sample(binning *bins, const pk_replayed_sample *sample)
{
    uint32_t series = bins->series_of(bins->context, sample);
    uint64_t begin = replay_time(bins->report, sample) - bins->begin;
    uint64_t end = end_of(bins->report, sample) - bins->begin;
    uint32_t first = (uint32_t)(begin / bins->width), last = (uint32_t)((end - 1) / bins->width);
    add_to_cell(bins, (struct cell_key){series, first, 1}, sample->samples,
                first == last ? sample->weight : bins->width - begin % bins->width);
    if (last > first + 1)
        add_to_cell(bins, (struct cell_key){series, first + 1, last - first - 1}, 0,
                    (last - first - 1) * bins->width);
    if (last > first)
        add_to_cell(bins, (struct cell_key){series, last, 1}, 0, end - last * bins->width);
}

static pk_error *add_samples(void *context, pk_array samples)
{
    PK_EACH_ROW (pk_replayed_sample, sample, samples)
        if (!is_too_large(context))
            add_sample(context, sample);
    return NULL;
}

/* The next of 1, 2, 5, 10, 20 and so on. */
static uint64_t wider(uint64_t width)
{
    uint64_t digit = width;
    while (digit % 10 == 0)
        digit /= 10;
    return digit == 2 ? width / 2 * 5 : width * 2;
}

/* Narrower bins than the distance of samples would make stripes. */
static double least_width(const pk_report *report)
{
    const pk_event *event = pk_report_event(report, report->main_event);
    PK_EACH_ROW (uint32_t, shown, report->shown_events)
        if (event->flags & PK_EVENT_TRACED)
            event = pk_report_event(report, *shown);
    bool is_clock = export_is_time(event) && event->samples && !(event->flags & PK_EVENT_EXACT);
    return is_clock ? PK_MIN(0.9 * (double)event->total / (double)event->samples, 1e9) : 0;
}

pk_error *bins_fill(binning *bins, const pk_host *host)
{
    /* Without filters the axis is the whole run, so that it shows where nothing happened. */
    bins->begin = UINT64_MAX;
    PK_EACH_ROW (pk_source, source, bins->report->sources) {
        if (!(bins->report->view->flags & PK_VIEW_FILTERED)) {
            bins->begin = 0;
            bins->end = PK_MAX(bins->end, source->end - source->start);
        }
    }
    pk_error *error = host->replay(host, find_extent, bins);
    if (error || bins->end <= bins->begin)
        return error;
    bins->width = NARROWEST;
    while ((double)bins->width < least_width(bins->report) ||
           (bins->end - bins->begin) / bins->width >= MOST_BINS)
        bins->width = wider(bins->width);
    for (uint64_t first = bins->begin;; bins->width = wider(bins->width)) {
        bins->begin = first - first % bins->width;
        bins->count = (uint32_t)((bins->end - 1 - bins->begin) / bins->width + 1);
        if ((error = host->replay(host, add_samples, bins)) || !is_too_large(bins))
            return error;
        pk_table_clear(&bins->cells);
    }
}
