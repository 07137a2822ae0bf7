#include "perf_event/newborns.h"

static void destroy(pk_newborn *newborn)
{
    pk_attachment_clear(&newborn->counters);
    free(newborn);
}

void pk_newborns_adopt(pk_newborns *newborns, int32_t tid, bool on)
{
    const pk_attachment *model = newborns->model;
    pk_newborn *newborn = PK_NEW(pk_newborn);
    *newborn = (pk_newborn){
        .tid = tid,
        .target = {.size = sizeof newborn->target,
                   .tids = {&newborn->tid, 1, sizeof tid},
                   .cpus = model->target->cpus,
                   .clock = model->target->clock},
        .counters = {.target = &newborn->target, .per_cpu = model->per_cpu, .threads_only = true}};
    pk_append(&newborn->counters.requests, model->requests.rows, model->requests.count);
    pk_error *error = pk_attachment_open(&newborn->counters);
    if (!error && on)
        error = pk_attachment_enable(&newborn->counters);
    if (error || !newborn->counters.handles.count) {
        destroy(newborn);
        newborns->missed += !error;
        if (error && newborns->refused++ == 0)
            newborns->refusal = error;
        else
            pk_error_destroy(error);
        return;
    }
    pk_push(&newborns->living, newborn);
    newborns->adopted++;
}

static void book(const pk_newborns *newborns, const pk_newborn *newborn, pk_tallies *tallies)
{
    PK_AUTO_VECTOR pk_entries entries = {0};
    pk_ledger_read(&newborn->counters, &entries);
    pk_ledger_book(newborns->ledger, &newborn->counters, &entries, tallies);
}

void pk_newborns_retire(pk_newborns *newborns, int32_t tid, pk_tallies *tallies)
{
    PK_EACH (newborn, &newborns->living) {
        if ((*newborn)->tid != tid)
            continue;
        book(newborns, *newborn, tallies);
        destroy(*newborn);
        *newborn = newborns->living.rows[--newborns->living.count];
        return;
    }
}

void pk_newborns_book(const pk_newborns *newborns, pk_tallies *tallies)
{
    PK_EACH (newborn, &newborns->living)
        book(newborns, *newborn, tallies);
}

pk_error *pk_newborns_switch(pk_newborns *newborns, bool on)
{
    PK_EACH (newborn, &newborns->living) {
        pk_attachment *counters = &(*newborn)->counters;
        pk_error *error = on ? pk_attachment_enable(counters) : pk_attachment_disable(counters);
        if (error)
            return error;
    }
    return NULL;
}

void pk_newborns_clear(pk_newborns *newborns)
{
    PK_EACH (newborn, &newborns->living)
        destroy(*newborn);
    pk_vector_clear(&newborns->living);
    pk_error_destroy(PK_TAKE(newborns->refusal));
}
