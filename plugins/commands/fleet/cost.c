/* `profkit fleet cost`: what one function costs, by hour, by day or by the values of a label. */
#include "base/short_name.h"
#include "fleet/stacks.h"
#include "table.h"
#include "verbs.h"

#include <inttypes.h>

struct group {
    const char *key;
    uint64_t recordings;
    uint64_t total;
    uint64_t inclusive;
    uint64_t self;
    uint64_t samples; /* those behind `inclusive` */
};

struct cost {
    struct request *request;
    const char *by;
    pk_fleet_choice choice;
    pk_fleet_sums sums;
    pk_fleet_stacks stacks;
    const pk_fleet_event *event;
    pk_numbers callers; /* the stacks that have the function, and those that end in it */
    pk_numbers leaves;
    PK_TABLE(struct group) groups;
};

static void cost_clear(struct cost *cost)
{
    pk_fleet_choice_clear(&cost->choice);
    pk_fleet_sums_clear(&cost->sums);
    pk_fleet_stacks_clear(&cost->stacks);
    pk_vector_clear(&cost->callers);
    pk_vector_clear(&cost->leaves);
    pk_table_clear(&cost->groups);
}

static char *group_expression(const char *by)
{
    bool is_day = strcmp(by, "day") == 0;
    if (is_day || strcmp(by, "hour") == 0)
        return pk_format("replaceOne(substring(toString(started, 'UTC'), 1, %zu), ' ', 'T')",
                         strlen(is_day ? "2026-01-31" : "2026-01-31T09"));
    PK_AUTO_FREE char *start = pk_format("%s=", by);
    pk_scratch sql = {0};
    pk_text_append(&sql, "substring(arrayFirst(x -> position(x, ");
    pk_sql_text(&sql, start);
    pk_text_append(&sql, ") = 1, " PK_FLEET_FACTS "), %zu)", strlen(start) + 1);
    return sql.rows;
}

static pk_error *choose_event(struct cost *cost, const char *name)
{
    PK_AUTO_VECTOR pk_scratch known = {0};
    PK_EACH (event, &cost->sums.events) {
        if (!event->samples)
            continue;
        if ((name && strcmp(event->record.name, name) == 0) ||
            (!cost->event && (!name || pk_event_goes_by(event->record.name, name))))
            cost->event = event;
        pk_text_append(&known, "%s%s", known.count ? ", " : "", event->record.name);
    }
    if (cost->event)
        return NULL;
    return known.count ? pk_fail("there is no event '%s' among %s", name, known.rows)
                       : pk_fail("these recordings have no samples of that event");
}

static bool is_function(const pk_symbol *symbol, const char *wanted)
{
    return pk_same_text(symbol->linkage_name, wanted) || pk_name_is(symbol->name, wanted);
}

static pk_error *find_stacks(struct cost *cost, const char *function)
{
    const pk_fleet_frame *frames = cost->stacks.frames.rows;
    PK_AUTO_FREE bool *has_it = pk_allocate(cost->stacks.frames.count, sizeof *has_it);
    pk_nearest nearest = {.wanted = function};
    PK_EACH (frame, &cost->stacks.frames) {
        PK_EACH_ROW (pk_symbol, symbol, frame->record.symbols) {
            has_it[frame - frames] |= is_function(symbol, function);
            pk_nearest_offer(&nearest, symbol->name);
        }
    }
    PK_EACH (stack, &cost->stacks.stacks) {
        bool is_leaf = true;
        for (uint32_t i = 0; i < stack->depth; i++) {
            const pk_frame_record *frame = &frames[stack->frames[i]].record;
            if (frame->header.flags & PK_FRAME_REPLACED)
                continue;
            if (is_leaf && is_function(frame->symbols.rows, function))
                pk_push(&cost->leaves, stack->key);
            is_leaf = false;
            if (has_it[stack->frames[i]]) {
                pk_push(&cost->callers, stack->key);
                break;
            }
        }
    }
    if (cost->callers.count)
        return NULL;
    return nearest.best && strcmp(nearest.best, function) != 0
               ? pk_fail("no sample has the function '%s'; did you mean '%s'?", function,
                         nearest.best)
               : pk_fail("no sample has the function '%s'; `profkit report --children` lists those "
                         "that there are",
                         function);
}

static pk_error *sum_groups(struct cost *cost)
{
    pk_fleet_set sets[] = {cost->choice.sets[0],
                           {"callers", "id UInt64", PK_ARRAY_OF(&cost->callers)},
                           {"leaves", "id UInt64", PK_ARRAY_OF(&cost->leaves)},
                           {0}};
    PK_AUTO_REPLY pk_reply reply = {0};
    pk_error *error = pk_fleet_select(
        &cost->request->fleet, &reply, sets, "nnnnnn",
        "series, upload, sum(weight), sumIf(weight, stack IN callers), sumIf(weight, stack IN "
        "leaves), sumIf(samples, stack IN callers) FROM samples WHERE %s AND kind = 0 AND event = "
        "%" PRIu64 " GROUP BY series, upload",
        cost->choice.condition, cost->event->id);
    PK_EACH (recording, &cost->choice.recordings)
        pk_table_put(&cost->groups, &recording->group, NULL)->recordings += recording->runs;
    uint64_t missing = 0;
    PK_EACH (sum, &cost->sums.sums)
        missing += sum->event == cost->event->id ? sum->weight : 0;
    PK_EACH_REPLY (row, &reply) {
        const pk_fleet_recording *recording = pk_table_find(
            &cost->choice.recordings, (&(pk_upload_key){row[0].number, row[1].number}));
        if (!recording)
            continue;
        struct group *group = pk_table_put(&cost->groups, &recording->group, NULL);
        group->total += row[2].number;
        group->inclusive += row[3].number;
        group->self += row[4].number;
        group->samples += row[5].number;
        missing -= row[2].number;
    }
    return error || !missing ? error : pk_fail("the server's sums changed meanwhile; try again");
}

static int by_key(const void *a, const void *b)
{
    return strverscmp(((const struct group *)a)->key, ((const struct group *)b)->key);
}

static void add_share(struct table *table, uint64_t part, uint64_t whole)
{
    double percent = whole ? 100.0 * (double)part / (double)whole : 0;
    PK_AUTO_FREE char *text = pk_format("%.2f%%", percent);
    table_add_figure(table, text, "%.6g", percent);
}

static void add_amount(struct table *table, const pk_event_record *event, double weight)
{
    double amount = weight * event->scale;
    pk_short_text text = strcmp(event->unit, "ns") == 0      ? pk_duration(amount)
                         : strcmp(event->unit, "bytes") == 0 ? pk_byte_size((uint64_t)amount)
                                                             : pk_grouped((uint64_t)(amount + 0.5));
    table_add_figure(table, text.text, "%.17g", amount);
}

static void print_groups(struct cost *cost)
{
    const struct column columns[] = {
        {cost->by, "group", false},
        {"Recordings", "recordings", true},
        {"Samples", "samples", true},
        {"Inclusive", "inclusive_percent", true},
        {"Self", "self_percent", true},
        {"Total", "inclusive", true},
        {"Per recording", "per_recording", true},
    };
    const pk_event_record *event = &cost->event->record;
    PK_AUTO_VECTOR pk_scratch scratch = {0};
    PK_AUTO_FREE char *title = pk_format(
        "%s%s in %s", event->name, event->header.flags & PK_EVENT_SIMULATED ? " (simulated)" : "",
        cost->request->argument);
    if (!cost->request->wants_json)
        printf("%s\n\n", pk_text_printable(title, &scratch));
    PK_AUTO(table_clear) struct table table = {columns, .width = PK_COUNT_OF(columns)};
    pk_sort(&cost->groups, by_key);
    PK_EACH (group, &cost->groups) {
        table_add_text(&table, *group->key || cost->request->wants_json ? group->key : "(none)");
        table_add_figure(&table, pk_grouped(group->recordings).text, "%" PRIu64, group->recordings);
        table_add_figure(&table, pk_grouped(group->samples).text, "%" PRIu64, group->samples);
        add_share(&table, group->inclusive, group->total);
        add_share(&table, group->self, group->total);
        add_amount(&table, event, (double)group->inclusive);
        add_amount(&table, event, (double)group->inclusive / (double)group->recordings);
    }
    table_print(&table, cost->request->wants_json);
}

pk_error *show_cost(struct request *request)
{
    pk_fleet *fleet = &request->fleet;
    PK_AUTO(cost_clear)
    struct cost cost = {request, .by = pk_given(request->given, "--by") ?: "hour"};
    PK_AUTO_FREE char *group = group_expression(cost.by);
    pk_fleet_question question = {.parts = 1, .event = pk_given(request->given, "--event")};
    pk_error *error = pk_fleet_choose(fleet, (pk_array){0}, group, &cost.choice);
    if (!error && cost.choice.groups.texts.count == 1 && !*cost.choice.recordings.rows[0].group)
        return pk_fleet_fail_to_match(fleet, cost.by);
    if (error ||
        (error = pk_fleet_read_sums(fleet, request->host, &cost.choice, question, &cost.sums)) ||
        (error = choose_event(&cost, question.event)) ||
        (error = pk_fleet_read_stacks(fleet, request->host, &cost.sums, &cost.stacks)) ||
        (error = find_stacks(&cost, request->argument)) || (error = sum_groups(&cost)))
        return error;
    print_groups(&cost);
    return NULL;
}
