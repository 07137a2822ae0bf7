#include "tally.h"

static void add_stack(struct tally *tally, const pk_weight *weight, bool charges_own)
{
    struct function_sums *charged = NULL;
    for (pk_walk walk = pk_walk_start(&tally->report, weight->stack); pk_walk_next(&walk);) {
        struct function_sums *sums =
            &tally->functions.rows[tally->sums_of_function[walk.line->function]];
        if (!charged ||
            (charges_own && !(charged->flags & PK_FUNCTION_OWN) && sums->flags & PK_FUNCTION_OWN))
            charged = sums;
        sums->total += sums->last == weight ? 0 : weight->weight;
        sums->last = weight;
    }
    if (charged)
        charged->self += weight->weight;
    tally->total += weight->weight;
}

void tally_init(struct tally *tally, const pk_report *report, const struct choice *choice)
{
    *tally = (struct tally){*report, .sums_of_function =
                                         pk_allocate(report->functions.count, sizeof(uint32_t))};
    for (uint32_t i = 0; i < report->functions.count; i++) {
        const pk_function *function = pk_report_function(report, i);
        struct function_key key = {function->name, function->module};
        tally->sums_of_function[i] = pk_table_intern(&tally->functions, &key, NULL);
        tally->functions.rows[tally->sums_of_function[i]].flags |= function->flags;
    }
    PK_EACH_ROW (pk_weight, weight, report->weights) {
        const pk_thread *thread = pk_report_thread(report, weight->thread);
        if (weight->event == choice->event && (choice->pid < 0 || thread->pid == choice->pid) &&
            (choice->tid < 0 || thread->tid == choice->tid))
            pk_push(&tally->weights, *weight);
    }
    tally->report.weights = PK_ARRAY_OF(&tally->weights);
    tally->report.main_event = choice->event;
    PK_EACH (weight, &tally->weights)
        add_stack(tally, weight, choice->charges_own);
    PK_EACH (sums, &tally->functions)
        if (sums->total && !choice->has_full_names)
            pk_short_names_add(&tally->names, sums->key.name);
    pk_short_names_make(&tally->names);
}

void tally_deinit(struct tally *tally)
{
    pk_vector_clear(&tally->weights);
    pk_table_clear(&tally->functions);
    free(PK_TAKE(tally->sums_of_function));
    pk_short_names_clear(&tally->names);
}

void tally_calls(const struct tally *tally, struct function_key function, uint64_t *callers,
                 uint64_t *callees)
{
    const struct function_sums *wanted = pk_table_find(&tally->functions, &function);
    PK_EACH (weight, &tally->weights) {
        uint32_t previous = PK_NONE, caller = PK_NONE;
        bool is_found = false;
        for (pk_walk walk = pk_walk_start(&tally->report, weight->stack);
             wanted && pk_walk_next(&walk);) {
            uint32_t here = tally->sums_of_function[walk.line->function];
            if (&tally->functions.rows[here] == wanted) {
                if (!is_found && previous != PK_NONE)
                    callees[previous] += weight->weight;
                is_found = true;
                caller = PK_NONE;
            } else if (is_found && caller == PK_NONE) {
                caller = here;
            }
            previous = here;
        }
        if (caller != PK_NONE)
            callers[caller] += weight->weight;
    }
}
