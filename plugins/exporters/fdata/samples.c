/*
 * Makes no_lbr fdata: the weight of each instruction, in units of the mean period. perf2bolt counts
 * samples, which gives the same only while all have one period.
 */
#include "profile.h"

#include <inttypes.h>

typedef struct spot {
    place key;
    uint64_t weight;
} spot;

static int compare_spots(const void *left, const void *right)
{
    return compare_places(((const spot *)left)->key, ((const spot *)right)->key);
}

static bool is_timer(const pk_event *event)
{
    return pk_same_text(event->unit, "ns");
}

static void write_header(profile *made, const binary *target, const pk_event *event)
{
    pk_text_append(&made->text, "no_lbr ");
    for (const char *letter = event->name; *letter; letter++)
        pk_text_append(&made->text, "%c", *letter > ' ' && *letter <= '~' ? *letter : '_');
    /*
     * A long block gathers more time than a short one that runs as often. BOLT allows for that
     * only if it reads "cycles" or "instructions" here.
     */
    if (is_timer(event))
        pk_text_append(&made->text, " cycles");
    if (event->flags & PK_EVENT_SIMULATED)
        pk_text_append(&made->text, " simulated");
    pk_text_append(&made->text, target->rewritten ? "\nboltedcollection\n" : "\n");
}

profile profile_of_samples(const binary *target, uint32_t event)
{
    const pk_report *report = target->file.report;
    bool has_periods = pk_report_event(report, event)->total;
    profile made = {.form = FORM_SAMPLES};
    PK_AUTO_TABLE PK_TABLE(spot) spots = {0};
    PK_EACH_ROW (pk_weight, weight, report->weights) {
        uint64_t address =
            weight->event == event
                ? pk_binary_address(&target->file, pk_report_node(report, weight->stack)->frame)
                : 0;
        if (!address)
            continue;
        place key = binary_place(target, address);
        if (!key.function) {
            made.unplaced += weight->samples;
            continue;
        }
        pk_table_put(&spots, &key, NULL)->weight += has_periods ? weight->weight : weight->samples;
    }

    PK_AUTO_VECTOR PK_VECTOR(spot) sorted = {0};
    pk_append(&sorted, spots.rows, spots.count);
    pk_sort(&sorted, compare_spots);
    write_header(&made, target, pk_report_event(report, event));
    PK_EACH (line, &sorted) {
        uint64_t count = pk_count_of_weight(pk_report_event(report, event), line->weight);
        if (count)
            pk_text_append(&made.text, "1 %s %" PRIx64 " %" PRIu64 "\n", line->key.function,
                           line->key.offset, count);
        made.count += count;
    }
    return made;
}
